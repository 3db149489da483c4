//! Which back ends get code.

use std::fs;

use super::options::Options;
use crate::error::Result;

/// The architecture that stands for none of AMD's, where a build system insists on naming one.
pub const NONE: &str = "generic";

const SETTING: &str = "ANYROC_HIPCC_TARGETS";

#[derive(Debug)]
pub struct Targets {
    pub cpu: bool,
    pub cuda: bool,
    /// AMD's target ids.
    pub rocm: Vec<String>,
}

impl Targets {
    pub fn choose(options: &Options) -> Result<Self> {
        let setting = std::env::var(SETTING).unwrap_or_default().to_lowercase();
        let names: Vec<_> = setting.split(',').map(str::trim).filter(|name| !name.is_empty()).collect();
        if let Some(unknown) = names.iter().find(|name| !["cpu", "cuda", "rocm"].contains(name)) {
            return Err(format!("{SETTING} takes cpu, cuda and rocm, and not `{unknown}`").into());
        }
        let is_chosen = |name| names.is_empty() || names.contains(&name);

        let mut named = options.architectures.clone();
        if named.is_empty() {
            let list = std::env::var("HCC_AMDGPU_TARGET").unwrap_or_default();
            named.extend(list.split(',').filter(|name| !name.is_empty()).map(str::to_owned));
        }
        let is_vague = |name: &String| name == NONE || name == "native";
        if named.is_empty() || named.iter().any(is_vague) {
            named.extend(installed_gpus());
        }
        named.retain(|name| is_chosen("rocm") && !is_vague(name));
        named.sort();
        named.dedup();
        Ok(Self { cpu: is_chosen("cpu"), cuda: is_chosen("cuda"), rocm: named })
    }

    pub fn are_retargeted(&self) -> bool {
        self.cpu || self.cuda
    }
}

/// As the kernel's driver lists them.
fn installed_gpus() -> Vec<String> {
    let nodes = fs::read_dir("/sys/class/kfd/kfd/topology/nodes").into_iter().flatten().flatten();
    nodes.filter_map(|node| architecture(&fs::read_to_string(node.path().join("properties")).ok()?)).collect()
}

fn architecture(properties: &str) -> Option<String> {
    let version: u32 = properties.lines().find_map(|line| line.strip_prefix("gfx_target_version ")?.parse().ok())?;
    // A CPU's node has 0.
    (version > 0).then(|| format!("gfx{}{:x}{:x}", version / 10000, version / 100 % 100, version % 100))
}

#[test]
fn the_drivers_version_numbers_name_architectures() {
    let names =
        ["90010", "110001", "0"].map(|version| architecture(&format!("simd_count 4\ngfx_target_version {version}\n")));
    assert_eq!(names, [Some("gfx90a".to_owned()), Some("gfx1101".to_owned()), None]);
}
