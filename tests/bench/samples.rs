//! Taking timings in turns, and summing them up.

use std::time::Duration;

/// Lets one side finish what it does after answering, before the next is timed.
const BREATH: Duration = Duration::from_millis(3);

#[derive(Default)]
pub struct Samples(Vec<Duration>);

impl Samples {
    pub fn median(&self) -> Duration {
        self.percentile(50)
    }

    /// By nearest rank.
    pub fn percentile(&self, percent: usize) -> Duration {
        let mut sorted = self.0.clone();
        sorted.sort();
        sorted[(sorted.len() * percent).div_ceil(100) - 1]
    }
}

impl FromIterator<Duration> for Samples {
    fn from_iter<I: IntoIterator<Item = Duration>>(times: I) -> Self {
        Self(Vec::from_iter(times))
    }
}

/// Times every side once in each round. The side that goes first changes from round to round.
pub async fn interleaved<S, const N: usize>(
    rounds: usize,
    sides: &[S; N],
    mut time: impl AsyncFnMut(&S) -> Duration,
) -> [Samples; N] {
    let mut samples = std::array::from_fn(|_| Samples::default());
    for side in (0..rounds).flat_map(|round| (round..round + N).map(|turn| turn % N)) {
        tokio::time::sleep(BREATH).await;
        samples[side].0.push(time(&sides[side]).await);
    }
    samples
}

/// Each side's median, from [`interleaved`] rounds.
pub async fn medians<S, const N: usize>(
    rounds: usize,
    sides: &[S; N],
    time: impl AsyncFnMut(&S) -> Duration,
) -> [Duration; N] {
    interleaved(rounds, sides, time).await.map(|samples| samples.median())
}
