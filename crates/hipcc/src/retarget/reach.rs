//! The functions and variables that a kernel can reach.

use std::collections::{HashMap, HashSet};

use crate::llvm::{Value, ValueKind};

/// It remembers what each global refers to, so it holds only until the module changes.
#[derive(Default)]
pub struct Reach {
    references: HashMap<Value, Vec<Value>>,
}

impl Reach {
    /// With `root` first, in an order that is the same in every run.
    pub fn from(&mut self, root: Value) -> Vec<Value> {
        let (mut found, mut seen, mut next) = (vec![root], HashSet::from([root]), 0);
        while let Some(&global) = found.get(next) {
            let references = self.references.entry(global).or_insert_with(|| references(global));
            found.extend(references.iter().filter(|&&other| seen.insert(other)));
            next += 1;
        }
        found
    }

    pub fn variables(&mut self, root: Value) -> Vec<Value> {
        self.from(root).into_iter().filter(|global| global.kind() == ValueKind::VARIABLE).collect()
    }
}

fn references(global: Value) -> Vec<Value> {
    let mut pending = match global.kind() {
        ValueKind::FUNCTION => global.instructions().into_iter().flat_map(Value::operands).collect(),
        _ => global.operands(),
    };
    let (mut found, mut seen) = (Vec::new(), HashSet::new());
    while let Some(value) = pending.pop() {
        if value.is_constant() && seen.insert(value) {
            match value.kind() {
                ValueKind::FUNCTION | ValueKind::VARIABLE | ValueKind::ALIAS => found.push(value),
                _ => pending.extend(value.operands()),
            }
        }
    }
    found
}
