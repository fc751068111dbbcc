"""Reading and writing files: atomic writes, strict decoding, tables and typed numbers."""
