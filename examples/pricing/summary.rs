//! The query. It reads Arrow's buffers in place, and treats a null as SQL does.

use arrow_array::cast::AsArray;
use arrow_array::types::{Date32Type, Float64Type, UInt8Type};
use arrow_array::{Array, ArrowPrimitiveType, RecordBatch};
use reducible::prelude::*;
use reducible::{Bitmap, Error};

/// Lines that were shipped later are left out. It counts days from 1970, and is 2 September 1998.
pub const LAST_DAY: i32 = 10_471;

/// A line's return flag and its status.
pub type Class = (u8, u8);

/// The sums and the counts of some lines. The averages follow from them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Reducible, Monoid)]
pub struct Totals {
    #[monoid(sum)]
    pub quantity: f64,
    #[monoid(sum)]
    pub price: f64,
    #[monoid(sum)]
    pub discounted: f64,
    #[monoid(sum)]
    pub charge: f64,
    #[monoid(sum)]
    pub discount: f64,
    #[monoid(sum)]
    pub quantities: u64,
    #[monoid(sum)]
    pub discounts: u64,
    #[monoid(sum)]
    pub lines: u64,
}

/// A value, and whether it is not null.
pub type Nullable = (f64, bool);

/// A line's quantity, price, discount, tax and day.
pub type Line = (Nullable, f64, Nullable, f64, i32);

#[device]
impl Totals {
    /// The totals of one line. A term with a null in it adds nothing.
    pub fn of(((quantity, has_quantity), price, (discount, has_discount), tax, _): Line) -> Self {
        let discounted = if has_discount { price * (1.0 - discount) } else { 0.0 };
        Self {
            quantity: if has_quantity { quantity } else { 0.0 },
            price,
            discounted,
            charge: discounted * (1.0 + tax),
            discount: if has_discount { discount } else { 0.0 },
            quantities: has_quantity.into(),
            discounts: has_discount.into(),
            lines: 1,
        }
    }
}

impl Totals {
    /// The four sums, the averages of quantity, price and discount, and the count.
    pub fn row(&self) -> [f64; 8] {
        let [quantities, discounts, lines] =
            [self.quantities, self.discounts, self.lines].map(|count| count as f64);
        let Self { quantity, price, discounted, charge, discount, .. } = *self;
        [
            quantity,
            price,
            discounted,
            charge,
            quantity / quantities,
            price / lines,
            discount / discounts,
            lines,
        ]
    }
}

/// The values of a column, with anything in the places of its nulls.
pub fn values<'a, T: ArrowPrimitiveType>(batch: &'a RecordBatch, name: &str) -> &'a [T::Native] {
    batch[name].as_primitive::<T>().values()
}

/// The totals of each class, in the order of the classes.
pub fn summarise(
    batches: impl Iterator<Item = RecordBatch>,
    engine: &Engine,
) -> Result<Vec<(Class, Totals)>, Error> {
    let (mut totals, mut ones) = (RunningGroups::new(Combine), Vec::new());
    for batch in batches {
        // Arrow may leave out the bitmap of a column that has no null.
        let has_bitmaps =
            ["quantity", "discount"].iter().all(|name| batch[*name].nulls().is_some());
        ones.resize(if has_bitmaps { 0 } else { batch.num_rows().div_ceil(8) }, u8::MAX);
        let floats = |name| values::<Float64Type>(&batch, name);
        let nullable = |name| {
            let (bytes, offset) = batch[name]
                .nulls()
                .map_or((&ones[..], 0), |nulls| (nulls.validity(), nulls.offset()));
            (floats(name), Bitmap::new(bytes, offset, batch.num_rows()))
        };
        let days = values::<Date32Type>(&batch, "shipped");
        let lines = over((
            nullable("quantity"),
            floats("price"),
            nullable("discount"),
            floats("tax"),
            days,
        ))
        .on(engine)
        .filter(device_fn!(|line: Line| line.4 <= LAST_DAY))
        .group_by((values::<UInt8Type>(&batch, "flag"), values::<UInt8Type>(&batch, "status")))
        .map(device_fn!(|line: Line| Totals::of(line)));
        totals.push(lines)?;
    }
    totals.finish()
}
