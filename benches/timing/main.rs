//! Times every feature through every interface, beside the disk's floor, with peak memory.
//!
//! `cargo bench` runs all of it, and `cargo bench -- WORD...` the rows whose name holds a word.
//! Times are medians in milliseconds, with validation and durability on.

mod floor;
mod interfaces;
mod samples;
mod workloads;

use std::fs;
use std::time::{Duration, Instant};

use interfaces::{LAUNCHER, Place, Server};
use serde_json::json;
use workloads::Workload;

const MOST_TURNS: usize = 21;
/// A slow row gets fewer turns.
const TIME_A_CELL: Duration = Duration::from_millis(400);

fn main() {
    let args: Vec<String> = std::env::args().skip(1).collect();
    if let Some(args) = args.strip_prefix(&[LAUNCHER.to_owned()]) {
        return interfaces::launch(args);
    }
    let words: Vec<_> = args.iter().filter(|arg| !arg.starts_with('-')).collect();
    let is_wanted = |name: &str| words.is_empty() || words.iter().any(|word| name.contains(*word));
    println!("| Workload | Input, MB | CLI | MCP | Library | Disk floor | Peak, MB |\n|---|--:|--:|--:|--:|--:|--:|");
    for (name, build) in workloads::catalogue().iter().filter(|(name, _)| is_wanted(name)) {
        Bench::new(build()).row(name);
    }
    let name = "journal: one edit after 1,000 others";
    if is_wanted(name) {
        let bench = Bench::new(workloads::catalogue()[0].1());
        for _ in 0..1000 {
            bench.reset();
            bench.place.library(&bench.workload.input);
        }
        bench.row(name);
    }
}

struct Bench {
    workload: Workload,
    place: Place,
    _folder: tempfile::TempDir,
}

impl Bench {
    fn new(mut workload: Workload) -> Self {
        let _folder = tempfile::tempdir().unwrap();
        let place = Place { root: _folder.path().join("root"), state: _folder.path().join("state") };
        workload.input = workload.input.replace("ROOT", json!(place.root).to_string().trim_matches('"'));
        let bench = Self { workload, place, _folder };
        bench.reset();
        bench
    }

    fn reset(&self) {
        for (path, text) in &self.workload.files {
            let path = self.place.root.join(path);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
        assert!(self.workload.setup.as_ref().is_none_or(|request| self.place.library(request)));
        floor::sync(&self.place.root);
    }

    fn median(&self, mut turn: impl FnMut() -> bool) -> String {
        let (mut times, start) = (Vec::new(), Instant::now());
        while times.len() < 3 || times.len() < MOST_TURNS && start.elapsed() < TIME_A_CELL {
            self.reset();
            let start = Instant::now();
            assert_eq!(turn(), self.workload.succeeds, "{}", self.workload.args);
            times.push(start.elapsed());
        }
        times.sort();
        let milliseconds = times[times.len() / 2].as_secs_f64() * 1000.0;
        format!("{milliseconds:.*}", if milliseconds < 10.0 { 2 } else { 0 })
    }

    fn row(&self, name: &str) {
        let Workload { files, args, input, tool, succeeds, .. } = &self.workload;
        let cli = self.median(|| self.place.cli(args, input));
        let writes = files.iter().any(|(path, text)| fs::read(self.place.root.join(path)).unwrap() != text.as_bytes());
        let mcp = tool.as_ref().map(|(name, arguments)| {
            let message = Server::message("tools/call", &json!({ "name": name, "arguments": arguments }));
            let mut server = Server::start(&self.place);
            self.median(|| server.ask(&message))
        });
        let library = args.starts_with("apply").then(|| self.median(|| self.place.library(input)));
        let floor = writes.then(|| {
            self.median(|| {
                floor::replace_files(&self.place.root, files);
                *succeeds
            })
        });
        self.reset();
        let size = files.iter().map(|(_, text)| text.len()).sum::<usize>() + input.len();
        let [size, peak] = [size, self.place.peak_bytes(args, input)].map(|bytes| bytes as f64 / 1e6);
        let [mcp, library, floor] = [mcp, library, floor].map(Option::unwrap_or_default);
        println!("| {name} | {size:.2} | {cli} | {mcp} | {library} | {floor} | {peak:.0} |");
    }
}
