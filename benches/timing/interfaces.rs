//! One turn of a workload through each interface. Each says whether the call succeeded.

use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};

use editgate::Workspace;
use serde_json::{Value, json};
use wait4::Wait4;

const EDITGATE: &str = env!("CARGO_BIN_EXE_editgate");
/// Run with this, the benchmark starts its arguments and prints their peak memory.
pub const LAUNCHER: &str = "--launch";

pub struct Place {
    pub root: PathBuf,
    pub state: PathBuf,
}

impl Place {
    fn start(&self, program: &Path, args: &str) -> Child {
        let mut command = Command::new(program);
        command.args(args.split_whitespace()).current_dir(&self.root).env("EDITGATE_STATE_DIR", &self.state);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap()
    }

    fn feed(mut child: Child, input: &str) -> std::process::Output {
        child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
        child.wait_with_output().unwrap()
    }

    pub fn cli(&self, args: &str, input: &str) -> bool {
        Self::feed(self.start(EDITGATE.as_ref(), args), input).status.success()
    }

    /// A child inherits its parent's peak, so a fresh, small process has to start it.
    pub fn peak_bytes(&self, args: &str, input: &str) -> usize {
        let output = Self::feed(self.start(&std::env::current_exe().unwrap(), &format!("{LAUNCHER} {args}")), input);
        String::from_utf8(output.stdout).unwrap().trim().parse().unwrap()
    }

    pub fn library(&self, input: &str) -> bool {
        let workspace = Workspace::open(&self.root).unwrap().with_state_dir(&self.state);
        workspace.apply(editgate::patch::parse(input.as_bytes()).unwrap()).unwrap().success
    }
}

pub fn launch(args: &[String]) {
    let child = Command::new(EDITGATE).args(args).stdout(Stdio::null()).spawn().unwrap();
    println!("{}", child.wait4().unwrap().rusage.maxrss);
}

/// A warm MCP server.
pub struct Server {
    child: Child,
    replies: BufReader<ChildStdout>,
}

impl Server {
    pub fn start(place: &Place) -> Self {
        let mut child = place.start(EDITGATE.as_ref(), "mcp --root .");
        let mut server = Self { replies: BufReader::new(child.stdout.take().unwrap()), child };
        let hello = json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": { "name": "bench", "version": "0" } });
        server.ask(&Self::message("initialize", &hello));
        server.send("{\"jsonrpc\":\"2.0\",\"method\":\"notifications/initialized\"}\n");
        server
    }

    pub fn message(method: &str, params: &Value) -> String {
        format!("{}\n", json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params }))
    }

    fn send(&mut self, message: &str) {
        self.child.stdin.as_mut().unwrap().write_all(message.as_bytes()).unwrap();
    }

    pub fn ask(&mut self, message: &str) -> bool {
        self.send(message);
        let mut reply = String::new();
        self.replies.read_line(&mut reply).unwrap();
        reply.contains("\"result\"") && !reply.contains("\"isError\":true")
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        drop(self.child.stdin.take());
        let _ = self.child.wait();
    }
}
