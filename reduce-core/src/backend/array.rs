//! An array whose item type is known only at run time.

use std::alloc::Layout;
use std::ops::Range;

use super::Device;
use crate::Reducible;
use crate::data::{Shape, Type};

/// The type of an array's items.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ItemType {
    /// What an item is made of.
    pub ty: Type,
    /// An item's size and alignment on the host.
    pub layout: Layout,
}

impl ItemType {
    /// Describes `T`.
    #[inline(always)]
    pub const fn of<T: Reducible>() -> &'static Self {
        const { &Self { ty: T::TYPE, layout: Layout::new::<T>() } }
    }

    /// Where the members of a pair lie in it.
    ///
    /// # Panics
    ///
    /// Unless the type has two fields.
    pub fn pair_offsets(&self) -> [usize; 2] {
        match self.ty.shape {
            Shape::Struct { fields: [first, second], .. } => [first.offset, second.offset],
            _ => panic!("{} is no pair", self.ty),
        }
    }

    /// The bytes of an item.
    #[inline(always)]
    pub const fn size(&self) -> usize {
        self.layout.size()
    }
}

/// Items on the host or on a device. Like a raw pointer, it promises nothing by itself.
#[derive(Clone, Copy)]
pub struct RawArray<'a> {
    /// The address of the first item, in the memory where it lies.
    pub address: *mut u8,
    /// The number of items.
    pub len: usize,
    /// The type of the items.
    pub item: &'static ItemType,
    /// The device, and so the stream, that the items belong to. `None` is the host.
    pub device: Option<&'a dyn Device>,
}

// SAFETY: every use of its address is unsafe, and `Reducible` items are `Send` and `Sync`.
unsafe impl Send for RawArray<'_> {}

// SAFETY: as for `Send`.
unsafe impl Sync for RawArray<'_> {}

impl RawArray<'_> {
    /// Items in host memory. They may be written only if the pointer allows that.
    #[inline(always)]
    pub fn on_host<T: Reducible>(items: *const [T]) -> Self {
        let address = items.cast_mut().cast();
        Self { address, len: items.len(), item: ItemType::of::<T>(), device: None }
    }

    /// The size of all items together.
    #[inline]
    pub fn bytes(&self) -> usize {
        self.len * self.item.size()
    }

    /// The address of the item `index`, which may be one past the last.
    #[inline]
    pub fn at(&self, index: usize) -> *mut u8 {
        assert!(index <= self.len);
        self.address.wrapping_add(index * self.item.size())
    }

    /// Only the items in `range`.
    ///
    /// # Panics
    ///
    /// If the range is out of bounds.
    #[inline]
    pub fn part(self, range: Range<usize>) -> Self {
        assert!(range.start <= range.end && range.end <= self.len);
        Self { address: self.at(range.start), len: range.len(), ..self }
    }
}
