//! `nimbl timbl`, and TiMBL's files.
