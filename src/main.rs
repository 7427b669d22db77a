fn main() -> std::process::ExitCode {
    pactroom::cli::main()
}
