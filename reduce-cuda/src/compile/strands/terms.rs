//! Scalar terms, of which a traced function is made. A term's operands are older than it.

use std::collections::HashMap;
use std::ops::Index;

use reduce_core::backend::STATE_LIMIT;
use reduce_core::data::{Kind, Type, Value};
use reduce_core::device::ir::Primitive;

/// The number of a term.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Term(u32);

pub struct Definition {
    pub origin: Origin,
    pub operands: Vec<Term>,
    /// The scalar type.
    pub ty: Type,
    /// The condition under which the term may be evaluated, if it has one.
    pub guard: Option<Term>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Origin {
    Constant(u128),
    /// The scalar with this number in the state.
    State(usize),
    /// The scalar with this number in the second state of a merge.
    Next(usize),
    /// The scalar at an offset within the row's item of an array.
    Item {
        array: usize,
        offset: usize,
    },
    /// The scalar at this offset within the reducer.
    Field(usize),
    Index,
    Position,
    Primitive(Primitive),
    CheckIndex,
    /// The scalar at an address, in a slice whose length is the second operand.
    Load,
    /// The result of the function with this number, which takes only scalars and types without bytes.
    Call(usize),
    /// The second operand if the first is true, and else the third.
    Select,
    Panic,
}

/// A state has no more scalars than this. Terms that share operands could else be split into exponentially many.
const MAX_ALTERNATIVES: usize = STATE_LIMIT;

#[derive(Default)]
pub struct Terms {
    definitions: Vec<Definition>,
    constants: HashMap<(Kind, u128), Term>,
}

impl Index<Term> for Terms {
    type Output = Definition;

    fn index(&self, term: Term) -> &Definition {
        &self.definitions[term.0 as usize]
    }
}

impl Definition {
    pub fn kind(&self) -> Kind {
        self.ty.scalar().expect("a term is a scalar")
    }
}

impl Terms {
    pub fn add(
        &mut self,
        origin: Origin,
        operands: &[Term],
        ty: Type,
        guard: Option<Term>,
    ) -> Term {
        self.definitions.push(Definition { origin, operands: operands.to_vec(), ty, guard });
        Term(self.definitions.len() as u32 - 1)
    }

    pub fn count(&self) -> usize {
        self.definitions.len()
    }

    /// The function of each call.
    pub fn callees(&self) -> impl Iterator<Item = usize> {
        self.definitions.iter().filter_map(|definition| match definition.origin {
            Origin::Call(number) => Some(number),
            _ => None,
        })
    }

    pub fn input(&mut self, origin: Origin, ty: Type) -> Term {
        self.add(origin, &[], ty, None)
    }

    pub fn constant(&mut self, ty: Type, word: u128) -> Term {
        let kind = ty.scalar().expect("a constant is a scalar");
        let key = (kind, kind.truncate(word));
        self.constants.get(&key).copied().unwrap_or_else(|| {
            let term = self.input(Origin::Constant(key.1), ty);
            *self.constants.entry(key).or_insert(term)
        })
    }

    pub fn size(&mut self, value: usize) -> Term {
        self.constant(usize::TYPE, value as u128)
    }

    /// The value of a constant `bool` or integer.
    pub fn integer(&self, term: Term) -> Option<i128> {
        let (Origin::Constant(word), kind) = (self[term].origin, self[term].kind()) else {
            return None;
        };
        match kind {
            Kind::Bool | Kind::Unsigned(_) => word.try_into().ok(),
            _ => kind.signed(word),
        }
    }

    pub fn natural(&self, term: Term) -> Option<usize> {
        self.integer(term)?.try_into().ok()
    }

    /// Applies a primitive that cannot fail for these operands.
    pub fn apply(&mut self, primitive: Primitive, operands: &[Term], ty: Type) -> Term {
        self.fold(primitive, operands, ty)
            .unwrap_or_else(|| self.add(Origin::Primitive(primitive), operands, ty, None))
    }

    pub fn select(&mut self, test: Term, then: Term, otherwise: Term) -> Term {
        let ty = self[then].ty;
        match (self.integer(then), self.integer(otherwise)) {
            (Some(1), Some(0)) if ty.scalar() == Some(Kind::Bool) => test,
            _ => self.add(Origin::Select, &[test, then, otherwise], ty, None),
        }
    }

    /// The constant that a primitive gives for constant integers, if that is exact. Loops count with those.
    pub fn fold(&mut self, primitive: Primitive, operands: &[Term], ty: Type) -> Option<Term> {
        use Primitive::*;

        let (a, kind) = (self.integer(*operands.first()?)?, ty.scalar()?);
        let b = operands.get(1).map_or(Some(0), |&second| self.integer(second))?;
        let count = u32::try_from(b).ok().filter(|&count| count < 8 * kind.size() as u32);
        let exact = match primitive {
            Add | CheckedAdd => a.checked_add(b)?,
            Sub | CheckedSub => a.checked_sub(b)?,
            Mul | CheckedMul => a.checked_mul(b)?,
            Div if b > 0 => a / b,
            Rem if b > 0 => a % b,
            Neg | CheckedNeg => a.checked_neg()?,
            Not if kind == Kind::Bool => 1 - a,
            BitAnd => a & b,
            BitOr => a | b,
            BitXor => a ^ b,
            Shl | CheckedShl => a.checked_mul(2_i128.checked_pow(count?)?)?,
            Shr | CheckedShr => a >> count?,
            Min => a.min(b),
            Max => a.max(b),
            Cast => a,
            _ => primitive.holds_for(a.cmp(&b))?.into(),
        };
        let constant = self.constant(ty, exact.cast_unsigned());
        (self.integer(constant) == Some(exact)).then_some(constant)
    }

    /// Splits a `bool` into terms of which any one makes it true.
    pub fn alternatives(&mut self, whole: Term) -> Vec<Term> {
        use Origin::Primitive as Of;

        // Beside each term stands any other that has to be true too.
        let (mut open, mut found) = (vec![(whole, None)], Vec::new());
        while let Some((term, needed)) = open.pop() {
            match (self[term].origin, &self[term].operands[..]) {
                (Origin::Constant(0), _) => {}
                (Of(Primitive::BitOr), &[a, b]) if found.len() + open.len() < MAX_ALTERNATIVES => {
                    open.extend([(b, needed), (a, needed)])
                }
                (Of(Primitive::BitAnd), &[a, b]) if needed.is_none() => open.push((b, Some(a))),
                (Origin::Select, &[test, then, otherwise])
                    if needed.is_none() && self.integer(otherwise) == Some(0) =>
                {
                    open.push((then, Some(test)))
                }
                (Of(Primitive::Not), &[inner]) if self[inner].origin == Of(Primitive::Not) => {
                    open.push((self[inner].operands[0], needed))
                }
                _ => found.push(needed.map_or(term, |needed| {
                    self.apply(Primitive::BitAnd, &[needed, term], bool::TYPE)
                })),
            }
        }
        found
    }
}
