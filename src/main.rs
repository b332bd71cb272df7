//! The `llamero` command.

fn main() -> std::process::ExitCode {
    llamero::main()
}
