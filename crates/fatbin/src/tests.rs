use super::*;

/// Written by the first release of the format. Programs that users keep hold such bytes, so it is never written again.
const STORED: &[u8] = include_bytes!("version-1.hipfb");

fn sample() -> (Manifest, Vec<(Target, &'static [u8])>) {
    let kernel = Kernel {
        name: "_Z5scalePff.intern.1".to_owned(),
        ptx_name: Some("_Z5scalePff_intern_1".to_owned()),
        ptx_lean_name: None,
        ptx_part: 1,
        parameters: vec![Parameter { offset: 0, bytes: 8 }, Parameter { offset: 8, bytes: 4 }],
        max_threads: Some(256),
        static_shared_bytes: 1024,
        ptx_shared_bytes: 0,
    };
    let variable = Variable { name: "table".to_owned(), ptx_name: None, bytes: 40 };
    let code: Vec<(Target, &[u8])> = vec![
        (Target::Amd("gfx90a:xnack-".to_owned()), b"amd"),
        (Target::Ptx(0), b"variables"),
        (Target::Ptx(1), b"kernel"),
        (Target::CpuObject("x86_64".to_owned()), b"object"),
        (Target::CpuBitcode("aarch64".to_owned()), b"bitcode"),
    ];
    (Manifest { kernels: vec![kernel], variables: vec![variable] }, code)
}

#[test]
fn stored_and_new_bundles_give_back_what_was_written() {
    let (manifest, code) = sample();
    for bytes in [STORED, &write(&manifest, &code)] {
        let binary = FatBinary::parse(bytes).unwrap();
        assert_eq!(binary.manifest(), Some(&manifest));
        assert!(binary.targets().eq(code.iter().map(|(target, _)| target.clone())));
        for (target, bytes) in &code {
            assert_eq!(binary.code(target), Ok(Some(*bytes)));
        }
        assert_eq!(binary.code(&Target::Ptx(2)), Ok(None));
        assert_eq!(bundle_length(|length| bytes.get(..length)), Ok(bytes.len()));
    }
}

#[test]
fn a_bundle_of_amds_compiler_has_no_manifest() {
    let bytes = bundle::write(&[("hip-amdgcn-amd-amdhsa-gfx906".to_owned(), b"amd".to_vec())]);
    let binary = FatBinary::parse(&bytes).unwrap();
    assert_eq!(binary.manifest(), None);
    assert_eq!(binary.code(&Target::Amd("gfx906".to_owned())), Ok(Some(&b"amd"[..])));
}

#[test]
fn another_version_is_refused_by_name() {
    let bytes = bundle::write(&[("anyroc2-nvptx64-nvidia-cuda--0".to_owned(), Vec::new())]);
    assert_eq!(FatBinary::parse(&bytes).unwrap_err(), Error::Version("2".to_owned()));
}

#[test]
fn damage_never_gives_other_code_or_another_manifest() {
    let (manifest, code) = sample();
    assert!((0..STORED.len()).all(|length| FatBinary::parse(&STORED[..length]).is_err()));
    for position in (0..STORED.len()).filter(|position| position % ALIGNMENT < 512) {
        let mut bytes = STORED.to_vec();
        bytes[position] ^= 0x41;
        let Ok(binary) = FatBinary::parse(&bytes) else { continue };
        assert!(binary.manifest().is_none_or(|read| *read == manifest), "byte {position}");
        for (target, code) in code.iter().filter(|(target, _)| target.is_retargeted()) {
            assert!(binary.code(target).ok().flatten().is_none_or(|read| read == *code), "byte {position}");
        }
    }
}
