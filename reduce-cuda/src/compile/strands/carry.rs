//! Rearranges the states of a carry for a kernel whose threads have strands.

use std::collections::HashSet;

use reduce_core::backend::Carry;
use reduce_core::data::Type;

use super::Class;
use super::memory::cells_of;
use crate::compile::layout::Layout;

/// Where each scalar of each strand lies, as `state_at` in `strands/classes.cuh` finds it.
pub struct CarryLayout(Vec<Scalar>);

struct Scalar {
    bytes: usize,
    /// Its offset in a whole state.
    in_state: usize,
    /// Its offset in the carry at the first place, and the distance to the next.
    first: usize,
    step: usize,
}

impl CarryLayout {
    /// The layout for the `classes` of a `state`, unless some scalar of that is in no strand.
    pub(super) fn of(state: Type, classes: &[Class]) -> Option<Self> {
        let (cells, mut scalars, mut first) = (cells_of(state), Vec::new(), 0);
        for class in classes {
            let (members, size) = (class.state_layout().members, class.state_bytes());
            let step = class.count() * size;
            scalars.extend(class.scalars.iter().enumerate().map(|(number, &scalar)| {
                let (strand, member) = (number / members.len(), &members[number % members.len()]);
                let (bytes, first) =
                    (Layout::of(member.ty).size, first + strand * size + member.offset);
                Scalar { bytes, in_state: cells[scalar].0, first, step }
            }));
            first += Carry::PLACES * step;
        }
        let covered: HashSet<_> = scalars.iter().map(|scalar| scalar.in_state).collect();
        (covered.len() == cells.len()).then_some(Self(scalars))
    }

    /// Copies a whole `state` to a place of the `carry`.
    pub fn put(&self, state: &[u8], carry: &mut [u8], place: usize) {
        for &Scalar { bytes, in_state, first, step } in &self.0 {
            carry[first + place * step..][..bytes].copy_from_slice(&state[in_state..][..bytes]);
        }
    }

    /// Puts a whole `state` together from a place of the `carry`.
    pub fn take(&self, state: &mut [u8], carry: &[u8], place: usize) {
        for &Scalar { bytes, in_state, first, step } in &self.0 {
            state[in_state..][..bytes].copy_from_slice(&carry[first + place * step..][..bytes]);
        }
    }
}
