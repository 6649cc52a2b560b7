"""What people are compared by: groups, the words that give them away, and variants of a text."""

from evenhand.attributes.attribute import (
    GENDER,
    Attribute,
    Group,
    Mention,
    Variant,
    attribute_named,
)

__all__ = ["GENDER", "Attribute", "Group", "Mention", "Variant", "attribute_named"]
