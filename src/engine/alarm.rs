//! A sleep that keeps to the wall clock, through jumps of the clock and suspends of the host.

use std::io;
use std::os::fd::OwnedFd;

use jiff::SignedDuration;
use rustix::time::{
    ClockId, Itimerspec, TimerfdClockId, TimerfdFlags, TimerfdTimerFlags, Timespec, clock_gettime,
    timerfd_create, timerfd_settime,
};
use tokio::io::Interest;
use tokio::io::unix::AsyncFd;

pub struct Alarm(AsyncFd<OwnedFd>);

impl Alarm {
    pub fn new() -> io::Result<Self> {
        let flags = TimerfdFlags::CLOEXEC | TimerfdFlags::NONBLOCK;
        let timer = timerfd_create(TimerfdClockId::Realtime, flags)?;
        // SAFETY: an `OwnedFd` keeps its one descriptor open for as long as it lives.
        Ok(Self(unsafe { AsyncFd::register_with_interest(timer, Interest::READABLE) }?))
    }

    /// Waits until the clock shows what it would after `wait`, however it gets there. That is
    /// never negative.
    pub async fn after(&self, wait: SignedDuration) {
        let wait = Timespec { tv_sec: wait.as_secs(), tv_nsec: wait.subsec_nanos().into() };
        let it_value = clock_gettime(ClockId::Realtime) + wait;
        let once = Itimerspec { it_value, it_interval: Timespec::default() };
        timerfd_settime(&self.0, TimerfdTimerFlags::ABSTIME, &once).expect("the time is valid");
        let ring = |timer: &OwnedFd| Ok(rustix::io::read(timer, &mut [0; 8])?);
        self.0.async_io(Interest::READABLE, ring).await.expect("a timer can be read");
    }
}

#[cfg(test)]
mod tests {
    use std::os::fd::AsRawFd;

    use futures_util::FutureExt;

    use super::*;

    /// A test cannot move the host's clock, so it asks the kernel which kind of timer it holds.
    #[tokio::test]
    async fn it_is_set_for_a_time_on_the_wall_clock_and_can_be_set_again() {
        let alarm = Alarm::new().unwrap();
        alarm.after(SignedDuration::ZERO).await;
        assert!(alarm.after(SignedDuration::from_hours(1)).now_or_never().is_none());

        let about = format!("/proc/self/fdinfo/{}", alarm.0.as_raw_fd());
        let about = std::fs::read_to_string(about).unwrap();
        assert!(about.contains("clockid: 0\n") && about.contains("settime flags: 01\n"), "{about}");
        alarm.after(SignedDuration::from_millis(1)).await;
    }
}
