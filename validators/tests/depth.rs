//! Feeds every validator deep nesting and long chains, on a thread with little stack.
//!
//! Invariant: the answer is a verdict, never an abort.

use std::collections::BTreeMap;

use editgate_validators::{Code, Subject, with_stack_for};

/// The text before, the opening piece, the middle, the closing piece and the text after.
type Shape = [String; 5];

fn on_small_stack(job: impl FnOnce() + Send + 'static) {
    std::thread::Builder::new().stack_size(256 << 10).spawn(job).unwrap().join().unwrap();
}

#[test]
fn depth_never_aborts() {
    let shapes: BTreeMap<String, Vec<Shape>> = toml::from_str(include_str!("../fixtures/depth.toml")).unwrap();
    on_small_stack(move || {
        for (path, shapes) in &shapes {
            for [before, open, middle, close, after] in shapes {
                for depth in [40, 300] {
                    let text = format!("{before}{}{middle}{}{after}", open.repeat(depth), close.repeat(depth));
                    let verdict = Subject::new(path).check(text.as_bytes());
                    let is_limit = |code| depth > 40 && code == Code::TooLarge;
                    assert!(verdict.problems().iter().all(|p| is_limit(p.code)), "{path} {open} {close}: {verdict:?}");
                }
            }
        }
    });
}

#[test]
fn past_the_limit_is_a_finding() {
    on_small_stack(|| {
        for path in ["a.json", "a.yaml", "a.ts", "a.py", "a.rs", "a.sql"] {
            let verdict = Subject::new(path).check("[".repeat(5000).as_bytes());
            assert!(verdict.problems().iter().any(|problem| problem.code == Code::TooLarge), "{path}");
        }
    });
}

#[test]
fn other_parsers_get_the_same_guard() {
    fn descend(text: &[u8]) -> usize {
        let frame = std::hint::black_box([0_u8; 512]);
        text.split_first().map_or(0, |(_, rest)| 1 + descend(rest) + usize::from(frame[0]))
    }
    on_small_stack(|| {
        let text = b"!".repeat(20_000);
        assert_eq!(with_stack_for(&text, || descend(&text)), Ok(text.len()));
        let failed = with_stack_for(b"", || -> () { panic!("a parser's bug") });
        assert_eq!(failed.unwrap_err().code, Code::Unreadable);
    });
}
