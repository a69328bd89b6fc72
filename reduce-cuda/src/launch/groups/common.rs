//! What all kernels of one job with groups share.

use reduce_core::backend::Job;

use crate::compile::parameters::Results;
use crate::compile::plan::profile::Profile;
use crate::launch::kernel::Operands;

pub struct Common<'a> {
    pub job: &'a Job<'a>,
    pub profile: &'a Profile,
    /// The job's reducer, and its arrays as they were before any partition.
    pub operands: Operands<'a>,
    pub results: Results,
}
