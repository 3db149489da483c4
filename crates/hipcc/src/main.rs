fn main() -> std::process::ExitCode {
    anyroc_hipcc::main()
}
