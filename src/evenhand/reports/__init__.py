"""A report and its forms: terminal, page, tables and charts."""
