//! Runs the unit tests of the C library's modules, without the exports around them.
#![allow(dead_code, non_snake_case)]

#[path = "../../src/abi/guard.rs"]
mod guard;
#[path = "../../src/handles/table.rs"]
mod table;
