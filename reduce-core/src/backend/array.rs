//! An array whose item type is known only at run time.

use std::alloc::Layout;
use std::ops::Range;

use super::{Device, Values};
use crate::data::{Shape, Type};
use crate::shape::{Dimension, View};
use crate::{Error, Reducible};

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

    /// Copies the items of a strip from the position `first` on, in their order.
    ///
    /// # Safety
    ///
    /// The array lies on the host and has those items. `to` has room for them.
    #[inline]
    pub unsafe fn gather_strip(&self, first: usize, strip: Dimension, to: *mut u8) {
        assert!(first.max(strip.advance(first, strip.len - 1)) < self.len);
        // SAFETY: each position lies between the strip's ends, and the rest is passed on from the caller.
        unsafe {
            match self.item.size() {
                size if strip.stride == 1 => {
                    to.copy_from_nonoverlapping(self.at(first), strip.len * size)
                }
                size => copy_each(strip.len, size, |n| {
                    (
                        self.address.add(strip.advance(first, n) * size).cast_const(),
                        to.add(n * size),
                    )
                }),
            }
        }
    }

    /// A copy of the items at the positions of `view`, in their order.
    ///
    /// # Safety
    ///
    /// The array lies on the host and has those items.
    pub unsafe fn gather(&self, view: &View) -> Result<Values, Error> {
        let copy = Values::new(self.item, view.count())?;
        for strip in view.strips(0..view.count()) {
            let step = Dimension { len: strip.len(), ..view.inner() };
            // SAFETY: passed on from the caller. The copy has room for all.
            unsafe { self.gather_strip(view.position(strip.start), step, copy.at(strip.start)) };
        }
        Ok(copy)
    }
}

/// Copies `count` items of one `size`, each between the two addresses that `places` gives for its number.
///
/// # Safety
///
/// The first address has such an item, and the second has room for it.
#[inline(always)]
pub unsafe fn copy_each(count: usize, size: usize, places: impl Fn(usize) -> (*const u8, *mut u8)) {
    // With a constant size, a copy is a few instructions.
    macro_rules! of_sizes {
        ($($constant:literal)+) => {
            match size {
                $($constant => of_sizes!(@ $constant),)+
                _ => of_sizes!(@ size),
            }
        };
        (@ $size:expr) => {
            for (from, to) in (0..count).map(&places) {
                // SAFETY: passed on from the caller.
                unsafe { to.copy_from_nonoverlapping(from, $size) }
            }
        };
    }
    of_sizes!(1 2 4 8 16 64 128)
}
