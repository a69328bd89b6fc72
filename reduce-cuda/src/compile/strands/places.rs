//! How a trace finds, reads and writes places.

use std::rc::Rc;

use reduce_core::data::{Shape, Type, Value};
use reduce_core::device::ir::{Place, Primitive, Step};

use super::memory::{Cell, Path, Start, Target, cells_of};
use super::terms::{Origin, Term};
use super::trace::{CELLS_AS_ONE, Frame, Traced, Tracer, Untraceable};
use crate::compile::layout::{Layout, scalar_count};

impl Tracer<'_> {
    /// The cells of values of a type, which have these `words`.
    pub(super) fn constants(&mut self, ty: Type, words: impl Iterator<Item = u128>) -> Vec<Cell> {
        let cell = |(&(_, ty), word): (&(usize, Type), u128)| match ty.references {
            0 => Cell::Scalar(self.terms.constant(ty, word)),
            _ => Cell::Unset,
        };
        cells_of(ty).iter().cycle().zip(words).map(cell).collect()
    }

    /// The target of a reference of the type `ty` to constant `words`.
    pub(super) fn table(&mut self, ty: Type, words: &[u128]) -> Traced<Target> {
        let (value, len) = match *ty.shape {
            Shape::Slice(element) => {
                let len = words.len().checked_div(scalar_count(element)).ok_or(Untraceable)?;
                (element, Some(self.terms.size(len)))
            }
            _ => (Type::of(ty.shape), None),
        };
        let number =
            self.tables.iter().position(|table| table.0 == words.as_ptr()).unwrap_or_else(|| {
                let cells = self.constants(value, words.iter().copied());
                self.tables.push((words.as_ptr(), cells));
                self.tables.len() - 1
            });
        Ok(Target { start: Start::Table(number, 0), len })
    }

    /// The start and the length of a slice, or of the one that a reference leads to.
    pub(super) fn slice(
        &mut self,
        frame: &Frame,
        path: &Path,
        place: &Place,
    ) -> Traced<(Start, Term)> {
        let cell = match place.ty.references {
            0 => self.locate(frame, path, place)?.map(Cell::Reference),
            _ => self.read(frame, path, place)?.pop(),
        };
        match cell {
            Some(Cell::Reference(Target { start, len: Some(len) })) => Ok((start, len)),
            _ => Err(Untraceable),
        }
    }

    /// Finds a place, unless it has no bytes.
    pub(super) fn locate(
        &mut self,
        frame: &Frame,
        path: &Path,
        place: &Place,
    ) -> Traced<Option<Target>> {
        if scalar_count(place.ty) == 0 && !matches!(place.ty.shape, Shape::Slice(_)) {
            return Ok(None);
        }
        let mut target = Target { start: Start::Local(frame.base + place.local, 0), len: None };
        for &(from, step) in &place.path {
            let start = match (step, from.shape) {
                (Step::Deref, _) => match self.load(path, target.start, from)?[..] {
                    [Cell::Reference(next)] => {
                        target = next;
                        continue;
                    }
                    _ => return Err(Untraceable),
                },
                (Step::Index(local), Shape::Array(element, _) | Shape::Slice(element)) => {
                    let index =
                        self.scalar(frame, path, &Place { local, ..Place::whole(usize::TYPE) })?;
                    self.element(target.start, *element, index)?
                }
                (Step::Member(position), Shape::Array(element, _) | Shape::Slice(element)) => {
                    let index = self.terms.size(position);
                    self.element(target.start, *element, index)?
                }
                (Step::Index(_), _) => unreachable!("only an array or a slice has an index"),
                (Step::Member(position), _) => self.member(target.start, from, position),
                (Step::Value, _) => self.member(target.start, from, 0),
                (Step::IsSome, _) => self.member(target.start, from, 1),
            };
            target = Target { start, len: None };
        }
        Ok(Some(target))
    }

    pub(super) fn element(&mut self, start: Start, element: Type, index: Term) -> Traced<Start> {
        if let Start::Address(..) = start {
            let size = self.terms.size(Layout::of(element).size);
            let bytes = self.terms.apply(Primitive::Mul, &[index, size], usize::TYPE);
            return Ok(self.moved(start, 0, bytes));
        }
        let cells = self.terms.natural(index).ok_or(Untraceable)? * scalar_count(element);
        Ok(self.moved(start, cells, index))
    }

    fn member(&mut self, start: Start, whole: Type, position: usize) -> Start {
        let members = Layout::of(whole).members;
        let bytes = self.terms.size(members[position].offset);
        self.moved(
            start,
            members[..position].iter().map(|member| scalar_count(member.ty)).sum(),
            bytes,
        )
    }

    /// Moves an address on by so many `bytes`, and any other start by so many `cells`.
    fn moved(&mut self, start: Start, cells: usize, bytes: Term) -> Start {
        match start {
            Start::Local(number, first) => Start::Local(number, first + cells),
            Start::Table(number, first) => Start::Table(number, first + cells),
            Start::Address(..) if self.terms.natural(bytes) == Some(0) => start,
            Start::Address(address, len) => Start::Address(
                self.terms.apply(Primitive::Add, &[address, bytes], usize::TYPE),
                len,
            ),
        }
    }

    fn load(&mut self, path: &Path, start: Start, ty: Type) -> Traced<Vec<Cell>> {
        let count = scalar_count(ty);
        self.spend(count / CELLS_AS_ONE)?;
        let (cells, first) = match start {
            Start::Local(number, first) => match &path.locals[number] {
                Some(cells) => (&cells[..], first),
                None => return Ok(vec![Cell::Unset; count]),
            },
            Start::Table(number, first) => (&self.tables[number].1[..], first),
            Start::Address(address, len) => {
                self.spend(count)?;
                let load = |(offset, ty): (usize, Type)| {
                    let offset = self.terms.size(offset);
                    let address = self.terms.apply(Primitive::Add, &[address, offset], usize::TYPE);
                    ty.scalar().map_or(Cell::Unknown, |_| {
                        Cell::Scalar(self.terms.add(
                            Origin::Load,
                            &[address, len],
                            ty,
                            path.guard(),
                        ))
                    })
                };
                return Ok(cells_of(ty).into_iter().map(load).collect());
            }
        };
        cells.get(first..first + count).map(<[_]>::to_vec).ok_or(Untraceable)
    }

    pub(super) fn read(&mut self, frame: &Frame, path: &Path, place: &Place) -> Traced<Vec<Cell>> {
        self.locate(frame, path, place)?
            .map_or(Ok(Vec::new()), |target| self.load(path, target.start, place.ty))
    }

    pub(super) fn scalar(&mut self, frame: &Frame, path: &Path, place: &Place) -> Traced<Term> {
        place.ty.scalar().ok_or(Untraceable)?;
        let cell = self.read(frame, path, place)?[0];
        self.term(cell, place.ty)
    }

    /// The term in the cell of a scalar.
    pub fn term(&mut self, cell: Cell, ty: Type) -> Traced<Term> {
        match cell {
            Cell::Scalar(term) => Ok(term),
            Cell::Unset => Ok(self.terms.constant(ty, 0)),
            _ => Err(Untraceable),
        }
    }

    pub(super) fn write(
        &mut self,
        frame: &Frame,
        path: &mut Path,
        place: &Place,
        value: Vec<Cell>,
    ) -> Traced<()> {
        let (number, first) = match self.locate(frame, path, place)? {
            None => return Ok(()),
            Some(Target { start: Start::Local(number, first), .. }) => (number, first),
            Some(_) => return Err(Untraceable),
        };
        if place.path.is_empty() {
            path.locals[number] = Some(Rc::new(value));
            return Ok(());
        }
        let cells = match &mut path.locals[number] {
            Some(cells) => cells,
            unset => {
                let ty = number
                    .checked_sub(frame.base)
                    .map(|local| frame.locals[local])
                    .ok_or(Untraceable)?;
                unset.insert(Rc::new(vec![Cell::Unset; scalar_count(ty)]))
            }
        };
        let copied = if Rc::strong_count(cells) > 1 { cells.len() } else { 0 };
        Rc::make_mut(cells)
            .get_mut(first..first + value.len())
            .ok_or(Untraceable)?
            .copy_from_slice(&value);
        self.spend(copied / CELLS_AS_ONE)
    }
}
