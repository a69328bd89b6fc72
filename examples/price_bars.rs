//! Open, high, low, close, volume and the greatest drawdown, for each minute of trades, and a rolling volatility.
//!
//! It shows an operator that depends on the order, an enum in the item, `Option`, runs and windows.

// The tests use the items that are `pub`.
#![allow(missing_docs)]

use reducible::math::ln;
use reducible::prelude::*;
use reducible::{Buffer, Error};

#[derive(Clone, Copy, Debug, PartialEq, Reducible)]
pub enum Kind {
    Buy,
    Sell,
    Cancelled,
}

#[derive(Clone, Copy, Debug, Reducible)]
pub struct Trade {
    pub price: f64,
    pub size: u32,
    pub kind: Kind,
}

#[derive(Clone, Copy, Debug, PartialEq, Reducible)]
pub struct Prices {
    pub open: f64,
    pub high: f64,
    pub low: f64,
    pub close: f64,
    /// The greatest fall from an earlier price to a later one.
    pub drawdown: f64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Reducible)]
pub struct Bar {
    pub prices: Option<Prices>,
    pub bought: u64,
    pub sold: u64,
}

#[device]
impl From<Trade> for Bar {
    fn from(Trade { price, size, kind }: Trade) -> Self {
        let (bought, sold) = match kind {
            Kind::Buy => (size.into(), 0),
            Kind::Sell => (0, size.into()),
            Kind::Cancelled => return Bar::default(),
        };
        let prices = Prices { open: price, high: price, low: price, close: price, drawdown: 0.0 };
        Bar { prices: Some(prices), bought, sold }
    }
}

#[device]
impl Monoid for Bar {
    fn identity() -> Self {
        Bar::default()
    }

    fn combine(self, next: Self) -> Self {
        let Some(later) = next.prices else { return self };
        let prices = match self.prices {
            None => later,
            Some(earlier) => Prices {
                open: earlier.open,
                high: earlier.high.max(later.high),
                low: earlier.low.min(later.low),
                close: later.close,
                drawdown: earlier.drawdown.max(later.drawdown).max(earlier.high - later.low),
            },
        };
        Bar { prices: Some(prices), bought: self.bought + next.bought, sold: self.sold + next.sold }
    }
}

/// The trades of a random walk.
pub fn market() -> impl FnMut(&mut fastrand::Rng) -> Trade {
    let mut price = 100.0;
    move |rng| {
        price *= 1.0 + (rng.f64() - 0.5) / 5000.0;
        Trade {
            price,
            size: rng.u32(1..500),
            kind: [Kind::Buy, Kind::Sell, Kind::Cancelled][rng.usize(..3)],
        }
    }
}

/// The standard deviation of each run of `width` consecutive logarithmic returns.
pub fn volatility(prices: &Buffer<f64>, width: usize) -> Result<Vec<f64>, Error> {
    let returns = over(1..prices.len())
        .map(device_fn!([prices] |now: usize| ln(prices[now] / prices[now - 1])));
    returns.windows(width).reduce(StdDev::SAMPLE)
}

fn main() -> Result<(), Error> {
    let (mut next_trade, mut rng) = (market(), fastrand::Rng::with_seed(1));
    let (mut trades, mut minutes, mut microseconds) = (Vec::new(), Vec::new(), 0_u32);
    while microseconds < 3 * 60_000_000 {
        trades.push(next_trade(&mut rng));
        minutes.push(microseconds / 60_000_000);
        microseconds += rng.u32(..600);
    }

    let prices = Vec::from_iter(
        trades.iter().filter(|trade| trade.kind != Kind::Cancelled).map(|trade| trade.price),
    );
    let (calmest, wildest) =
        over(volatility(&Engine::auto().upload(&prices)?, 1000)?).reduce(MinMax)?;
    println!("over 1000 trades, the volatility lies between {calmest:.3e} and {wildest:.3e}");

    let trades = Engine::auto().upload(&trades)?;
    let bars = over(&trades).map(device_fn!(|trade: Trade| Bar::from(trade)));
    for (minute, bar) in bars.runs(&minutes).combine()? {
        println!("minute {minute}: {bar:.2?}");
    }
    Ok(())
}
