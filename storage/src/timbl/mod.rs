//! TiMBL's data formats and side files.
