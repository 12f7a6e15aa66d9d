//! `nimbl timbl` and TiMBL's files. The tests named `live` run the installed TiMBL beside it.

#[cfg(feature = "live-timbl")]
mod live;
