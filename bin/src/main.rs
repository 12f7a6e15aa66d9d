//! The `nimbl` command.

fn main() -> std::process::ExitCode {
    nimbl_cli::run(std::env::args_os()).into()
}
