//! The `heatwalk` command.

fn main() -> std::process::ExitCode {
    heatwalk_cli::run(std::env::args_os().collect()).into()
}
