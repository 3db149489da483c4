//! Timing work on a device, and the timed search.

use std::sync::Arc;
use std::time::Duration;

use super::{Device, Event, EventOptions};
use crate::error::Result;
use crate::solver::{Choice, Dispatchable, Stopwatch, Stream, Task};

impl dyn Device {
    /// Times a problem's plans and keeps the fastest, unless that has been done.
    pub fn search<Op: Dispatchable>(
        &'static self,
        stream: Stream,
        problem: Op,
        args: &Op::Args,
    ) -> Result<Arc<Choice<Op>>> {
        let (dispatcher, task) = (self.catalog().of::<Op>(), Task::new(problem, args)?);
        let mut choice = dispatcher.searched(&task);
        if choice.is_none() {
            self.run_blocking(stream, &mut |stream| {
                let stopwatch: Stopwatch = &|work, repeats| self.time_candidate(stream, work, repeats);
                choice = Some(dispatcher.search(stream, task.problem.clone(), args, stopwatch, self.find_db())?);
                Ok(())
            })?;
        }
        Ok(choice.expect("a search that succeeds has a winner"))
    }

    /// Waits for what `work` queues on `stream` and returns its device time.
    pub fn time(&self, stream: Stream, work: &dyn Fn() -> Result<()>) -> Result<Duration> {
        let (start, stop) = (TimingEvent::new(self)?, TimingEvent::new(self)?);
        self.record_event(start.event, stream)?;
        work()?;
        self.record_event(stop.event, stream)?;
        self.synchronize_event(stop.event)?;
        Ok(Duration::from_secs_f32(self.milliseconds_between(start.event, stop.event)?.max(0.0) / 1e3))
    }

    /// One run's time, for a search. A GPU runs it after an L2 flush, since a layer of a network finds its weights
    /// cold. The flush also hides launch overhead, which would otherwise decide between short plans.
    pub fn time_candidate(
        &'static self,
        stream: Stream,
        work: &dyn Fn() -> Result<()>,
        repeats: u32,
    ) -> Result<Duration> {
        // Single runs of a short plan differ by more than close candidates do, so it gets the median of a few.
        const SHORT_RUN: Duration = Duration::from_micros(300);
        const SAMPLES: usize = 5;

        if !self.flush_cache(stream) {
            return Ok(self.time(stream, &|| (0..repeats).try_for_each(|_| work()))? / repeats);
        }
        let mut times = vec![self.time(stream, work)?];
        while times[0] < SHORT_RUN && times.len() < SAMPLES && self.flush_cache(stream) {
            times.push(self.time(stream, work)?);
        }
        times.sort_unstable();
        Ok(times[times.len() / 2])
    }
}

struct TimingEvent<'a> {
    device: &'a dyn Device,
    event: Event,
}

impl<'a> TimingEvent<'a> {
    fn new(device: &'a dyn Device) -> Result<Self> {
        Ok(Self { device, event: device.create_event(EventOptions::default())? })
    }
}

impl Drop for TimingEvent<'_> {
    fn drop(&mut self) {
        let _ = self.device.destroy_event(self.event);
    }
}
