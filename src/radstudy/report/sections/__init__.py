"""The report's sections. Each turns findings into paragraphs, tables and figures."""
