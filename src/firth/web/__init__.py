"""The workbench: a JSON API over the library, its pages, and the report."""
