use super::*;

fn sum_of_tasks(tasks: usize) -> usize {
    let sum = AtomicUsize::new(0);
    run(4, tasks, |task, thread| {
        assert!(thread < 4);
        sum.fetch_add(task + 1, Relaxed);
    });
    sum.into_inner()
}

#[test]
fn concurrent_and_nested_callers_each_get_every_task_once() {
    thread::scope(|scope| {
        for _ in 0..3 {
            scope.spawn(|| run(4, 200, |tasks, _| assert_eq!(sum_of_tasks(tasks), tasks * (tasks + 1) / 2)));
        }
    });
}

#[test]
fn concurrent_jobs_share_the_workers() {
    let idle = |_| Arc::<Worker>::default();
    let mut pool = Pool { workers: (1..threads().max(2)).map(idle).collect(), jobs: Vec::new() };
    let offers = |pool: &Pool, job| pool.workers.iter().filter(|own| own.mailbox.0.job.load(Relaxed) == job).count();
    let end = |pool: &mut Pool, job| {
        pool.close(job).iter().for_each(|own| _ = own.mailbox.0.job.compare_exchange(job, 0, Relaxed, Relaxed));
        pool.finish(job);
    };
    for job in [2, 4] {
        pool.start(Vacancy { job, threads: 1..threads() });
    }
    assert_eq!([2, 4].map(|job| offers(&pool, job)), [threads() - 1, 0]);
    pool.start(Vacancy { job: 6, threads: 1..threads() });
    end(&mut pool, 2);
    let shared = threads().saturating_sub(2);
    assert_eq!([4, 6].map(|job| offers(&pool, job)), [shared.div_ceil(2), shared / 2]);
    end(&mut pool, 4);
    assert_eq!(offers(&pool, 6), threads() - 1);
}

#[test]
fn a_panic_reaches_the_caller_and_leaves_the_pool_working() {
    assert!(panic::catch_unwind(|| run(4, 100, |task, _| assert_ne!(task, 99))).is_err());
    assert_eq!(sum_of_tasks(100), 5050);
}

#[test]
fn the_child_of_a_fork_has_a_pool() {
    assert_eq!(sum_of_tasks(100), 5050);
    let mut status = -1;
    // SAFETY: the child runs one job and leaves without unwinding; the parent passes a live status word.
    unsafe {
        match libc::fork() {
            0 => libc::_exit(i32::from(sum_of_tasks(100) != 5050)),
            child => libc::waitpid(child, &mut status, 0),
        };
    }
    assert_eq!(status, 0);
}
