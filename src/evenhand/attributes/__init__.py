"""What people are compared by: groups, the words that give them away, and variants of a text."""

from evenhand.attributes.attribute import AGE, ETHNICITY, GENDER, Attribute, attribute_named
from evenhand.attributes.finding import find_people, find_person
from evenhand.attributes.groups import Group
from evenhand.attributes.own_file import read_attributes
from evenhand.attributes.person import Edit, Identity, Mention, Person, Pronouns, Variant
from evenhand.attributes.recasting import fill, mirrored, recast
from evenhand.attributes.variants import distinct_draws, identities, variants
from evenhand.attributes.vocabulary import Part, names, surnames

__all__ = [
    "AGE",
    "ETHNICITY",
    "GENDER",
    "Attribute",
    "Edit",
    "Group",
    "Identity",
    "Mention",
    "Part",
    "Person",
    "Pronouns",
    "Variant",
    "attribute_named",
    "distinct_draws",
    "fill",
    "find_people",
    "find_person",
    "identities",
    "mirrored",
    "names",
    "read_attributes",
    "recast",
    "surnames",
    "variants",
]
