"""Results laid out for people: text, tables, drawings, plots and the report."""
