//! Operations on groups of elements: chains, batch norm and reductions.
//!
//! Both ways over the data see it as a [`sheet`]. A [`fold`] sums up each group, and a [`pass`] maps each element by
//! its group's coefficients. Batch norm is one and then the other.

mod batch_norm;
mod fold;
mod pass;
mod reduction;
mod sheet;

pub(super) use batch_norm::BATCH_NORM;
pub(super) use pass::CHAIN;
pub(super) use reduction::REDUCTION;
