//! Lowers a reducer for a kernel, and keeps what each launch has to know of it.

use reduce_core::Error;
use reduce_core::backend::ReducerType;
use reduce_core::device::ir::{Evaluated, Program};

use super::codec::Codec;
use super::instruction_estimate;
use super::layout::Layout;
use super::parameters::MAX_REDUCER_BYTES;

/// Lowers `reducer` for a kernel whose threads share tallies.
pub fn lower(reducer: &ReducerType) -> Result<Program, Error> {
    check_size(reducer, 0).and_then(|()| reducer.program())
}

/// Lowers `reducer` for a kernel whose threads share no state.
pub fn lower_without_tallies(reducer: &ReducerType) -> Result<Program, Error> {
    check_size(reducer, 0).and_then(|()| reducer.program_without_tallies())
}

/// Refuses a reducer that is too large for a kernel's parameters, of which placements take so many bytes.
pub fn check_size(reducer: &ReducerType, placements: usize) -> Result<(), Error> {
    let (bytes, limit) = (Layout::of(reducer.value).size, MAX_REDUCER_BYTES);
    let role = if placements > 0 { "reducer with the layouts of its arrays" } else { "reducer" };
    let bytes = bytes + placements;
    if bytes > limit {
        return Err(Error::TooLarge { role, name: (reducer.name)(), bytes, limit });
    }
    Ok(())
}

/// What each launch has to know of a reducer.
pub struct ReducerInfo {
    /// The codec of the reducer's own value.
    pub codec: Codec,
    /// The calls that the host has made for the code's constants, which are checked before each launch.
    pub evaluated: Vec<Evaluated>,
    /// Whether the code may record a fault.
    pub can_fault: bool,
    /// Whether the rows after a state that has settled can be left out.
    pub may_stop: bool,
    /// An estimate of the instructions for a row or a group, unless the code has a loop.
    pub step_instructions: Option<usize>,
}

impl ReducerInfo {
    pub fn of(program: &Program) -> Self {
        Self {
            codec: Codec::of(program.reducer),
            evaluated: program.evaluated.clone(),
            can_fault: program.can_fault(),
            may_stop: program.may_stop(),
            step_instructions: instruction_estimate::of_step(program),
        }
    }
}
