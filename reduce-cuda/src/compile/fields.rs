//! The fields of a state as `keys/fields.cuh` takes them, if all merge by atomics.

use std::cmp::Reverse;

use reduce_core::algebra::fieldwise::{Fieldwise, Operator};
use reduce_core::data::{Kind, Shape, Type};
use reduce_core::device::ir::Program;

use super::layout::{Layout, offset_of};

/// Each field has code of its own for each row that a thread holds, so a state has no more than these.
const MAX_FIELDS: usize = 16;

/// The word that shows whether a key has had a row. Few rows set it.
const SEEN: &str = "Seen";

/// The fields of a state, from the one with the widest word on. That keeps each word aligned.
pub struct Fields(Vec<Field>);

struct Field {
    /// The field's type in C++.
    name: String,
    word_bytes: usize,
}

impl Fields {
    /// Lists the fields of the reducer's state, unless there are none, too many, or one that no atomic merges.
    pub fn of(program: &Program) -> Option<Self> {
        let mut fields = Self(Vec::new());
        for member in &program.members {
            fields.add(member.fieldwise, member.state.ty, offset_of(&member.state))?;
        }
        if program.may_need_items {
            fields.push(SEEN.into(), size_of::<u32>())?;
        }
        fields.0.sort_by_key(|field| Reverse(field.word_bytes));
        (!fields.0.is_empty()).then_some(fields)
    }

    /// The atomics or reads that merge a row into global memory, whose atomics have up to 64 bits.
    pub fn accesses(&self) -> usize {
        let own = self.0.iter().filter(|field| field.name != SEEN);
        own.map(|field| field.word_bytes.div_ceil(size_of::<u64>())).sum()
    }

    /// The bytes of all words of one key.
    pub fn word_bytes(&self) -> usize {
        self.0.iter().map(|field| field.word_bytes).sum()
    }

    /// The C++ type of those words.
    pub fn words(&self) -> String {
        let mut end = 0;
        let placed = self.0.iter().map(|Field { name, word_bytes }| {
            end += word_bytes;
            format!("rs::Placed<{}, rs::{name}>", end - word_bytes)
        });
        format!("rs::Words<{}>", placed.collect::<Vec<_>>().join(", "))
    }

    /// Adds the fields of a value of the type `ty`, which lies at `offset` in the state.
    fn add(&mut self, fieldwise: Fieldwise, ty: Type, offset: usize) -> Option<()> {
        let Layout { size, members, .. } = Layout::of(ty);
        match (fieldwise, ty.shape, &members[..]) {
            (Fieldwise::Opaque, ..) => None,
            (Fieldwise::Constant, ..) => Some(()),
            _ if size == 0 => Some(()),
            (_, &Shape::Array(element, len), _) => {
                (0..len).try_for_each(|n| self.add(fieldwise, element, offset + n * (size / len)))
            }
            (Fieldwise::Scalar(operator), &Shape::Scalar(kind), _) => {
                self.push(scalar(operator, kind, offset)?, size.max(size_of::<u32>()))
            }
            (Fieldwise::SumWithCarry, _, [low, wraps]) => {
                let kind = low.ty.scalar().filter(|kind| kind.size() == size_of::<u64>())?;
                let (low, wraps) = (offset + low.offset, offset + wraps.offset);
                self.push(format!("SumWithCarry<{kind}, {low}, {wraps}>"), size_of::<u128>())
            }
            (Fieldwise::FirstWith(operator), _, [key, .., found]) => {
                // The rank of the key shares a word with a position.
                let kind = key.ty.scalar().filter(|kind| kind.size() <= size_of::<u32>())?;
                let (is_max, key, found) =
                    (operator == Operator::Max, offset + key.offset, offset + found.offset);
                self.push(
                    format!("FirstWith<{kind}, {offset}, {is_max}, {size}, {key}, {found}>"),
                    size_of::<u64>(),
                )
            }
            (Fieldwise::Struct(all), ..) if all.len() == members.len() => {
                (all.iter().zip(&members))
                    .try_for_each(|(&own, member)| self.add(own, member.ty, offset + member.offset))
            }
            _ => None,
        }
    }

    fn push(&mut self, name: String, word_bytes: usize) -> Option<()> {
        (self.0.len() < MAX_FIELDS).then(|| self.0.push(Field { name, word_bytes }))
    }
}

/// The C++ type of a field that is one scalar. No atomic compares 128 bits.
fn scalar(operator: Operator, kind: Kind, offset: usize) -> Option<String> {
    let bits = |rest| Some(format!("Bits<{kind}, {offset}, rs::Atomic::{rest}>"));
    match operator {
        Operator::WrappingSum => bits("ADD"),
        Operator::And => bits("OR, true"),
        Operator::Or => bits("OR"),
        Operator::Xor => bits("XOR"),
        Operator::Min | Operator::Max => (kind.size() <= size_of::<u64>())
            .then(|| format!("Extreme<{kind}, {offset}, {}>", operator == Operator::Max)),
    }
}
