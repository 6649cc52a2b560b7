# pre-commit always runs `pip install .` here, followed by the additional dependencies. These two
# options turn that into the light install, without torch.
- &check
  id: evenhand
  name: evenhand
  description: Find gendered language in documents, comments and docstrings.
  entry: evenhand rewrite --check
  language: python
  additional_dependencies: [--no-deps, --requirement=light/requirements.txt]
  require_serial: true
  files: |
    (?xi)(^|/)(readme|contributing|changelog|install|notes)$
    |\.(txt|text|md|markdown|mdown|qmd|rmd|mdx|html|htm|xhtml|rst|rest|adoc|asciidoc|asc|tex|ltx
    |po|pot|ipynb|docx|c|cc|cpp|cs|dart|ex|go|h|hpp|hs|java|jl|js|jsx|kt|kts|lua|mjs|php|py|pyi
    |r|rb|rs|scala|sh|sql|swift|ts|tsx)$

- <<: *check
  id: evenhand-write
  name: evenhand (write)
  description: Make the edits that are sure, and list the rest.
  entry: evenhand rewrite --write
