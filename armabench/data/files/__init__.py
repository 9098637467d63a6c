"""From a file to a table: delimited text, workbooks and parquet."""
