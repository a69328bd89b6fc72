//! The histogram, mean and median of each channel of an image.

use reducible::prelude::*;

use super::{checked, draw};
use crate::harness::agree;
use crate::samples::any;

#[derive(Clone, Copy, Reducible)]
struct Channel(usize);

#[derive(Clone, Copy, Reducible)]
struct Statistics {
    histogram: [u32; 256],
    mean: f64,
    median: Option<u8>,
}

#[device]
impl Reducer<[u8; 3]> for Channel {
    type State = [u32; 256];
    type Output = Statistics;
    const ANY_ORDER: bool = true;

    fn identity(&self) -> [u32; 256] {
        [0; 256]
    }

    fn push(&self, histogram: &mut [u32; 256], pixel: [u8; 3], _index: usize) {
        histogram[usize::from(pixel[self.0])] += 1;
    }

    fn merge(&self, histogram: &mut [u32; 256], next: &[u32; 256]) {
        for (bin, count) in histogram.iter_mut().zip(next) {
            *bin += count;
        }
    }

    fn finish(&self, histogram: [u32; 256]) -> Statistics {
        let pixels: u32 = histogram.iter().sum();
        let total: u64 =
            histogram.iter().zip(0..).map(|(&count, level)| u64::from(count) * level).sum();
        let mut seen = 0;
        let median = (0..=u8::MAX).find(|&level| {
            seen += histogram[level as usize];
            2 * seen > pixels
        });
        Statistics { histogram, mean: total as f64 / f64::from(pixels), median }
    }
}

cases! {
    fn channel_statistics(target) {
        agree(target, any, Channel(1));
        let pixels = draw(5001, |rng| [rng.u8(..), rng.u8(..100), rng.u8(..).max(rng.u8(..))]);
        for channel in 0..3 {
            let Some(found) = checked(target, over(&pixels), Channel(channel), 0.0) else { return };
            let mut levels: Vec<u8> = pixels.iter().map(|pixel| pixel[channel]).collect();
            levels.sort_unstable();
            let count = |bin| levels.iter().filter(|&&level| usize::from(level) == bin).count() as u32;
            assert_eq!(found.histogram, std::array::from_fn(count));
            assert_eq!(found.mean, levels.iter().map(|&level| f64::from(level)).sum::<f64>() / 5001.0);
            assert_eq!(found.median, Some(levels[2500]));
        }
    }
}
