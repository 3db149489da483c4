//! `anyroc bench`, and the log that it replays.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::Value;

use crate::{Ended, ROOT, command, compile, dist, end, end_with_input, tool};

const CONVOLUTION: &str =
    "MIOpenDriver convfp16 -n 2 -c 8 -H 9 -W 7 -k 4 -y 3 -x 1 -p 1 -q 0 -u 2 -v 1 -l 1 -j 1 -g 2 -F 1";
const GEMM: &str = "rocblas-bench -f gemm -r f64_r --transposeA T --transposeB N -m 5 -n 6 -k 7 --alpha -1.5 --beta 2 --lda 7 --ldb 8 --ldc 9";

fn list(input: &[u8]) -> Ended {
    end_with_input(tool().args(["bench", "--list"]), input)
}

fn understood(text: &str) -> String {
    let listed = list(text.as_bytes());
    assert_eq!(listed.status, 0, "{text}: {}", listed.err);
    listed.out.trim_end().into()
}

fn problems(input: &str) -> Vec<Value> {
    let ran = end_with_input(tool().args(["bench", "--json"]), input.as_bytes());
    assert_eq!(ran.status, 0, "{}{}", ran.out, ran.err);
    serde_json::from_str::<Value>(&ran.out).unwrap()["problems"].as_array().unwrap().clone()
}

#[test]
fn a_line_means_the_same_however_it_was_pasted() {
    let settings = [
        "MIOpen(HIP): Command [LogCmdConvolution] ./bin/{} ",
        "[rank3]: 2025-01-07 12:00:01 it's here: /opt/rocm/bin/{}\r\n",
        "$ ROCBLAS_LAYER=2 {} 2>&1 | tee out.txt",
        "{} > log; echo done",
        "set -e\n{}\nls -l",
        "{}\n42\n- id: 85 algo: 1",
        "{}  # the slow one",
        "Try `{}`, which fails (as does rocblas-bench INFO: lda < min_lda).",
        "17,\"./{}\",0.25\n",
        "> ```\n> {}\n> ```",
        "\u{feff}\n\n\t{},,,\r\r",
        "\x1b[32m{}\x1b[0m",
        "“{}”",
    ];
    for line in [CONVOLUTION, GEMM] {
        let (program, flags) = line.split_once(' ').unwrap();
        let spellings = [
            line.replace(" -k", " \\\r\n    -k"),
            line.replace(" -k ", "\n-k "),
            line.replace(" -k ", " -k\n"),
            line.replace(' ', "\u{a0}"),
            line.replace(" --", " –").replace(" -k", " –k"),
            format!("\"C:\\Program Files\\AMD\\{program}.exe\" {flags}"),
            format!("{program} \\\n{flags}"),
            format!("{line}\n{line}"),
        ];
        for text in settings.map(|setting| setting.replace("{}", line)).into_iter().chain(spellings) {
            assert_eq!(understood(&text), line, "from {text:?}");
        }
        let utf16: Vec<_> = format!("\u{feff}{line}\r\n").encode_utf16().flat_map(u16::to_le_bytes).collect();
        assert_eq!(list(&utf16).out.trim_end(), line);
    }
}

#[test]
fn long_and_short_flags_agree_and_defaults_are_amds() {
    let long = "convfp16 --batchsize 2 --spatial_dim 2 --pad_h 1 --pad_w 0 --pad_d 0 --conv_stride_h 2 --conv_stride_d 0 \
        --dilation_d 0 --group_count=2 --mode conv --pad_mode default --in_layout NCHW --in_d 1 --in_h 9 --in_w 7 --fil_w 1 \
        --in_channels 8 --out_channels 4 --forw 1 -t 1 -S -1 -V 0 -i 100";
    assert_eq!(understood(long), CONVOLUTION);
    let long = "rocblas-bench --function gemm --precision d --transposeA c --sizem 5 --sizen 6 --sizek 7 --alpha -1.5e0 \
        --beta 2.0 --lda 1 --ldb 8 --ldc 9 --atomics_not_allowed -i 10 --flags 0 --batch_count 3";
    assert_eq!(understood(long), GEMM);

    let plain = "MIOpenDriver conv -n 100 -c 3 -H 32 -W 32 -k 32 -y 3 -x 3 -p 1 -q 1 -u 1 -v 1 -l 1 -j 1 -g 1 -F";
    assert_eq!(understood("MIOpenDriver conv -z same"), format!("{plain} 1\n{plain} 2\n{plain} 4"));
    // A transposed convolution is the gradient of a plain one.
    assert_eq!(understood("MIOpenDriver conv -m trans -c 32 -k 3 -p 1 -q 1 -F 1"), format!("{plain} 2"));
}

#[test]
fn a_command_may_be_given_as_words_or_in_quotes() {
    let words = end(tool().args(["bench", "--list"]).args(format!("./bin/{CONVOLUTION}").split(' ')));
    assert_eq!(words.out, format!("{CONVOLUTION}\n"));
    assert_eq!(end(tool().args(["bench", GEMM, CONVOLUTION, "--list"])).out, format!("{GEMM}\n{CONVOLUTION}\n"));
    assert_eq!(end(tool().args(["bench", "--list"]).args(GEMM.split(' ').skip(1))).out, format!("{GEMM}\n"));
}

#[test]
fn every_command_on_a_line_is_read() {
    let bare = CONVOLUTION.trim_start_matches("MIOpenDriver ");
    let (start, end) = GEMM.split_at(GEMM.find("-k").unwrap());
    let words = |line: &str| format!("{:?}", Vec::from_iter(line.split(' ')));
    let texts = [
        format!("{GEMM} && ./bin/{CONVOLUTION}; {GEMM}"),
        format!("{GEMM}|tee log||/opt/rocm/bin/{CONVOLUTION}&"),
        format!("{GEMM}, ./{CONVOLUTION}"),
        format!("{GEMM}; {bare}"),
        format!("{GEMM}\n$DRIVER {bare}"),
        format!("{start}\\\n  {end} && {CONVOLUTION}"),
        format!("{GEMM}\n{}", CONVOLUTION.replace(" -g", " -m\nconv -g")),
        format!("Both `{GEMM}` and `{}` fail.", CONVOLUTION.replace("MIOpenDriver", "miopendriver")),
        format!("[{GEMM:?},{CONVOLUTION:?}]"),
        format!("[\n  {GEMM:?},\n  {bare:?}\n]"),
        format!("['{GEMM}', '{CONVOLUTION}']"),
        format!("{{\"log\": {:?}, \"count\": 2}}", format!("{GEMM}\n{CONVOLUTION}\n")),
        format!("[{}, {}]", words(GEMM), words(CONVOLUTION)),
        format!("run({}); run({})", words(GEMM), words(CONVOLUTION)).replace('"', "'"),
    ];
    for text in texts {
        let listed = list(text.as_bytes());
        assert_eq!((listed.out, listed.err), (format!("{GEMM}\n{CONVOLUTION}\n"), String::new()), "from {text}");
    }
}

#[test]
fn a_rocblas_profile_is_read() {
    let entries = "rocblas_function: \"rocblas_dgemm_64\", atomics_mode: atomics_allowed, transA: 'T', transB: 'N', M: 5, \
        N: 6, K: 7, alpha: -1.5, lda: 7, ldb: 8, beta: 2.0, ldc: 9, call_count: 12";
    let sorted = Vec::from_iter(BTreeSet::from_iter(entries.split(", ")));
    let texts = [
        format!("epoch 1\r\n- {{ {entries} }}\r\ndone"),
        format!("[rank0]: - {{ {} }}", entries.replace(" N:", "\n    N:")),
        format!("- {}\n", entries.replace(", ", "\n \n# a note\n  ")),
        format!("Tests:\n- {}  # slow\n", sorted.join("\n  ")),
    ];
    for text in texts {
        let problems = problems(&text);
        assert!(problems.len() == 1 && problems[0]["command"] == GEMM && problems[0]["calls"] == 12, "from {text}");
    }
    let mixed = "- { rocblas_function: \"rocblas_gemm_strided_batched_ex\", a_type: \"bf16_r\", b_type: \"bf16_r\", \
        c_type: \"f32_r\", d_type: \"f32_r\", compute_type: \"f32_r\", M: 3, stride_a: 0, batch_count: 4, algo: 0, \
        solution_index: 0, flags: none, call_count: 1 }\n\
        - { rocblas_function: \"rocblas_saxpy\", N: 3, incx: 1, call_count: 7 }";
    let listed = list(mixed.as_bytes());
    let flags = "-f gemm_strided_batched_ex --a_type bf16_r --b_type bf16_r -m 3 --stride_a 0 --batch_count 4";
    assert_eq!(listed.out.trim_end(), understood(&format!("rocblas-bench {flags}")));
    assert!(listed.status == 0 && listed.err.contains("saxpy (7)"), "{listed:?}");
}

#[test]
fn a_grouped_transposed_convolution_has_the_channels_that_its_writer_meant() {
    // From 8 channels to 12 in 2 groups, which is the gradient of a convolution from 12 to 8.
    let plain = "MIOpenDriver conv -n 1 -c 12 -H 9 -W 9 -k 8 -y 3 -x 3 -p 1 -q 1 -u 2 -v 2 -l 1 -j 1 -g 2 -F 2\n";
    let line = |k: &str, end: &str| {
        format!(
            "MIOpenDriver conv -n 1 -c 8 -H 5 -W 5 {k} -y 3 -x 3 -p 1 -q 1 -u 2 -v 2 -l 1 -j 1 -m trans -g 2 -F 1{end}"
        )
    };
    for (text, note) in [
        (line("-k 6", " -t 1"), "12 output channels, since -k 6 is read as those of one group"),
        (line("-k 6", " -t 1 -S 85"), "write --out_channels 6"),
        (line("-k 12", ""), "-k 12 is read as all of them"),
        (line("--out_channels 12", " -t 1"), ""),
    ] {
        let listed = list(text.as_bytes());
        assert!(
            listed.out == plain && listed.err.contains(note) && listed.err.is_empty() == note.is_empty(),
            "{listed:?}"
        );
    }
}

#[test]
fn a_convolution_needs_no_flags() {
    let defaults = understood("MIOpenDriver conv -n 100") + "\n";
    assert_eq!(understood("$ ./bin/MIOpenDriver conv") + "\n", defaults);
    for words in [&["MIOpenDriver", "conv"][..], &["./bin/MIOpenDriver conv"], &["conv"]] {
        assert_eq!(end(tool().args(["bench", "--list"]).args(words)).out, defaults, "from {words:?}");
    }
}

#[test]
fn hipblas_and_hipblaslt_lines_are_the_same_gemms() {
    let same = [
        (
            "./hipblas-bench -f gemm -r d -m 5 -n 6 -k 7 --transposeA T",
            "-f gemm -r f64_r -m 5 -n 6 -k 7 --transposeA T",
        ),
        (
            "hipblas-bench -f gemm_ex -r f16_r --compute_type_gemm c32f_pedantic",
            "-f gemm_ex -r f16_r --compute_type f32_r",
        ),
        ("hipblas-bench -f gemm_ex -r f32_c --compute_type_gemm=c32f", "-f gemm -r f32_c"),
        ("hipblas-bench -f gemm_ex --compute_type_gemm c32f_fast_tf32", "-f gemm --math_mode 1"),
        (
            "hipblaslt-bench -m 5 -n 6 -k 7",
            "-f gemm_ex -r f16_r --compute_type f32_r -m 5 -n 6 -k 7 --lda 5 --ldb 7 --ldc 5",
        ),
        (
            "hipblaslt-bench --api_method c -m 4 -n 6 -k 8 --lda 8 --ldb 8 --ldc 4 --ldd 5 --stride_a 0 --stride_b 48 \
             --alpha -2 --beta 1 --transA T --transB N --batch_count 3 --a_type f32_r --b_type f32_r --c_type f32_r \
             --d_type f32_r --scale_type f32_r --bias_type f32_r --compute_type xf32_r --algo_method index \
             --solution_index 9 --activation_type none --any_stride",
            "-f gemm_strided_batched_ex -m 4 -n 6 -k 8 --lda 8 --ldb 8 --ldc 4 --ldd 5 --stride_a 0 --alpha -2 --beta 1 \
             --transposeA T --batch_count 3 --math_mode 1 --outofplace",
        ),
    ];
    for (line, rocblas_flags) in same {
        assert_eq!(understood(line), understood(&format!("rocblas-bench {rocblas_flags}")), "{line}");
    }
    let fused = list(b"hipblaslt-bench --bias_vector --bias_source d --activation_type gelu");
    assert!(fused.status == 0 && fused.err.contains("without --activation_type, --bias_vector"), "{fused:?}");
}

#[test]
fn what_only_looks_like_a_command_is_counted() {
    let others = [
        "rocblas_sgemm,N,T,5,6,7,1,0x7f00,5,0x7f80,6,0,0x7fc0,5,atomics_allowed",
        "hipblaslt-bench $FLAGS",
        "$BENCH -f gemm -m 5",
        "MIOpenDriver conv $FLAGS",
        "-k 64 -y 3",
    ];
    let listed = list(format!("{GEMM}\n{}", others.join("\n")).as_bytes());
    let note = "anyroc: standard input:2: skipped text that only looks like a command, here and in 4 more lines\n";
    assert_eq!((listed.status, listed.out.trim_end(), &*listed.err), (0, GEMM, note));
    assert!(list(format!("{GEMM}\nrocblas-bench -f gemm -m 0").as_bytes()).err.contains("empty GEMM (1)"));
}

#[test]
fn a_bad_line_is_named_and_the_others_still_run() {
    let faults = [
        ("MIOpenDriver conv -n 1,024", "'1,024'"),
        ("MIOpenDriver conv --in_hh 3", "'--in_h'"),
        ("MIOpenDriver conv -n -1", "'-1'"),
        ("MIOpenDriver conv -n 0", "positive"),
        ("MIOpenDriver conv -u 0", "a stride"),
        ("MIOpenDriver conv -g 2", "2 groups"),
        ("MIOpenDriver conv -k", "--out_channels"),
        ("MIOpenDriver conv -k 6\n4 -y 1", "'4'"),
        ("MIOpenDriver conv --in_layout NCHWc", "NCHWc"),
        ("MIOpenDriver convint8 -F 2", "i8"),
        ("rocblas-bench -m 3", "no function"),
        ("rocblas-bench --yaml calls.yaml", "the YAML file itself"),
        ("- { rocblas_function: \"rocblas_sgemm\", M: 3, N", "cut short"),
        ("- { rocblas_function: \"rocblas_sgemm\", rows: 3 }", "'--rows"),
        ("rocblas-bench -f gemm -r f8_r", "f8_r"),
        ("hipblas-bench -f gemm_ex --compute_type_gemm c8f", "'c8f'"),
        ("hipblaslt-bench --grouped_gemm -m 4 5", "grouped GEMM"),
        ("rocblas-bench -f gemm --alpha nan", "a number"),
        ("rocblas-bench -f gemm_ex --a_type f16_r", "each pair must agree"),
        ("rocblas-bench -f gemm_strided_batched --batch_count 9 --stride_a 9000000000000000000", "beyond any address"),
    ];
    for (line, cause) in faults {
        let listed = list(format!("title\r\n{line}\r\n{GEMM}\r\n").as_bytes());
        assert_eq!((listed.status, listed.out.trim_end()), (1, GEMM), "{line}");
        assert!(
            listed.err.starts_with("anyroc: standard input:2: ") && listed.err.contains(cause),
            "{line}: {}",
            listed.err
        );
    }
}

#[test]
fn other_operations_are_counted_and_input_without_work_fails() {
    let others = "MIOpenDriver bnorm -n 2\nMIOpenDriver bnorm -n 3\nrocblas-bench -f axpy -n 3\n";
    let listed = list(format!("{others}{GEMM}").as_bytes());
    assert!(listed.status == 0 && listed.err.contains("axpy (1), bnorm (2)"), "{listed:?}");
    for input in ["", others, "rocblas-bench -f gemm -m 0"] {
        assert!(list(input.as_bytes()).err.contains("the input has no"), "{input}");
    }
    let absent = end(tool().args(["bench", "no-such-file"]));
    assert!(absent.status == 1 && absent.err.contains("no-such-file: "), "{absent:?}");
    let huge = end(tool().args(["bench", "MIOpenDriver conv -n 4000000000 -F 1"]));
    assert!(huge.status == 1 && huge.out.contains("FAILED: it needs"), "{huge:?}");
}

#[test]
fn every_kind_of_problem_is_checked_and_timed() {
    let convolutions = [
        "conv -g 2",
        "convbfp16 -l 2 -q 3 -u 2 -I NHWC -f NHWC -O NHWC",
        "convfp64 -m trans -u 2 -Y 1 --alpha 0.3 --beta -2",
        "convint8 --in_layout CHWN",
        "convfp16 --spatial_dim 3 --in_d 4 --fil_d 2 --pad_d 1 -# 2",
    ];
    let gemms = [
        "gemm -r h --beta 3",
        "gemm -r z --transposeA C --transposeB T --alphai 2 --betai 1",
        "gemm_batched -r c --batch_count 3 --device_scalars --beta 1",
        "gemm_strided_batched --batch_count 3 --stride_a 0 --stride_b -2000 --ldc 60 --stride_c 20",
        "gemm_ex -r bf16_r --compute_type f32_r --outofplace --beta 1 --ldd 30",
        "gemm_batched_ex --a_type i8_r --b_type i8_r -r i32_r --batch_count 2",
        "gemm --alpha 0 --beta 2",
    ];
    let convolutions = convolutions.map(|flags| format!("MIOpenDriver {flags} -n 2 -c 4 -k 6 -H 9 -W 8\n"));
    let gemms = gemms.map(|flags| format!("rocblas-bench -f {flags} -m 20 -n 9 -k 13\n"));
    let problems = problems(&(convolutions.concat() + &gemms.concat()));
    assert_eq!(problems.len(), 4 * 3 + 1 + gemms.len());
    for problem in problems {
        let solvers = problem["solvers"].as_array().unwrap();
        assert_eq!(solvers.iter().filter(|solver| solver["default"] == true && solver["status"] == "ok").count(), 1);
        for solver in solvers {
            let is_timed = solver["status"] == "ok" && solver["milliseconds"].is_number();
            assert!(is_timed || solver["status"] == "refused" && solver["reason"].is_string(), "{problem}");
        }
        let command = problem["command"].as_str().unwrap();
        assert_eq!(understood(command), command);
    }
}

#[test]
fn a_table_shows_times_refusals_and_progress() {
    let ran = end(tool().args(["bench", CONVOLUTION, GEMM, GEMM]));
    assert_eq!((ran.status, &*ran.err), (0, "anyroc: problem 1 of 2\nanyroc: problem 2 of 2\n"));
    let refusal = "cpu-conv-winograd     refuses: it is not a 3×3 filter of stride 1";
    for words in [&format!("[2/2] {GEMM}  # 2 calls\n"), "GFLOP/s  ok  (default)", refusal] {
        assert!(ran.out.contains(words), "{words:?} is not in {}", ran.out);
    }
}

/// Each distinct command in a log, with its solver.
fn calls_in(log: &str) -> BTreeSet<(&str, &str)> {
    let calls = log.lines().filter_map(|line| line.strip_prefix("anyroc: ")?.split_once("  # "));
    calls.filter(|(command, _)| !command.starts_with("call of ")).collect()
}

#[test]
fn a_programs_log_replays_as_the_same_problems() {
    let (Some(dist), folder) = (dist(), tempfile::tempdir().unwrap()) else { return };
    let program = folder.path().join("program");
    for (source, switch) in
        [("convolution.c", "MIOPEN_ENABLE_LOGGING_CMD"), ("blas.c", "ROCBLAS_LAYER"), ("graph_replay.c", "ANYROC_LOG")]
    {
        let mut cc = command("cc");
        cc.current_dir(&dist)
            .args(["-Iinclude/anyroc", "-Iinclude/anyroc/host"])
            .arg(Path::new(ROOT).join("tests/c").join(source));
        compile(cc.args(["-Llib", "-lanyroc", "-lm", "-o"]).arg(&program));
        let log = |settings: &[(&str, &str)]| {
            let ran = end(command(&program).env("LD_LIBRARY_PATH", dist.join("lib")).envs(settings.iter().copied()));
            assert_eq!(ran.status, 0, "{}", ran.out);
            ran.err
        };
        assert_eq!(log(&[(switch, "0")]) + &log(&[(switch, "2"), ("ANYROC_LOG", "0")]), "");

        let log = log(&[(switch, "2")]);
        let (calls, problems) = (calls_in(&log), problems(&log));
        let replayed: BTreeSet<_> = problems.iter().map(|problem| problem["command"].as_str().unwrap()).collect();
        assert_eq!(replayed, calls.iter().map(|&(command, _)| command).collect(), "in {source}");
        assert!(replayed.len() >= 3);
        for (command, solver) in calls.into_iter().filter(|(_, solver)| !solver.contains("fused")) {
            let solvers = problems.iter().find(|problem| problem["command"] == command).unwrap()["solvers"].as_array();
            assert!(
                solvers.unwrap().iter().any(|row| row["name"] == solver && row["status"] == "ok"),
                "{solver} on {command}"
            );
        }
    }
}

/// The quick form of `make fuzz-command-lines`.
#[test]
fn mangled_lines_are_understood_or_refused() {
    let seeds = std::fs::read_dir(Path::new(ROOT).join("fuzz/command-lines")).unwrap();
    let seeds: BTreeSet<_> = seeds.map(|entry| std::fs::read_to_string(entry.unwrap().path()).unwrap()).collect();
    let seeds: Vec<Vec<_>> = seeds.iter().map(|seed| seed.split(' ').collect()).collect();
    let odd = ["0", "1", "-1", "65536", "4294967295", "9223372036854775807", "", "\\\n", "\"", "–", "--", "1:0:1:0"];
    let (mut random, mut text) = (fastrand::Rng::with_seed(1), String::new());
    for _ in 0..1000 {
        let mut words = random.choice(&seeds).unwrap().clone();
        for _ in 0..random.usize(1..4) {
            let (at, other) = (random.usize(..words.len()), *random.choice(&words).unwrap());
            words[at] = if random.u8(..4) == 0 { other } else { random.choice(odd).unwrap() };
        }
        text += &(words.join(" ") + "\n");
    }
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, text).unwrap();
    let listed = end(tool().args(["bench", "--list"]).arg(file.path()));
    assert!(listed.status == 1 && !listed.err.contains("panicked"), "{}", listed.err);
    // What was understood reads back as itself.
    assert_eq!(understood(&listed.out), listed.out.trim_end());
}
