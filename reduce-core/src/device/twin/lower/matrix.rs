//! What nalgebra's matrices have through `Deref` and `Index`.

use super::Lowering;
use crate::data::{Shape, Type};
use crate::device::ir::Place;

/// The name of their type.
pub const MATRIX: &str = "Matrix";

pub(super) fn is_matrix(ty: Type) -> bool {
    matches!(ty.shape, Shape::Struct { name: MATRIX, origin, .. } if !origin.is_derived)
}

impl Lowering<'_> {
    pub(super) fn column(&self, matrix: Place, column: usize) -> Place {
        self.nth(self.nth(self.nth(matrix, 0), 0), column)
    }

    /// Returns the element of a matrix that is called `x`, `y` and so on, or `m23` and so on.
    pub(super) fn component(&self, matrix: &Place, name: &str) -> Option<Place> {
        let first = is_matrix(matrix.ty).then(|| self.column(matrix.clone(), 0))?;
        let (row, column) = match (name.as_bytes(), first.ty.shape) {
            (&[b'm', row, column], _) => ((row - b'1').into(), (column - b'1').into()),
            ([_], Shape::Array(_, 1)) => (0, "xyzwab".find(name)?),
            ([_], _) => ("xyzwab".find(name)?, 0),
            _ => return None,
        };
        Some(self.nth(self.column(matrix.clone(), column), row))
    }
}
