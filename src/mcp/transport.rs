//! Standard input and output as the SDK's transport.
//!
//! Invariant: a message is written whole or not at all, and the end of the input is reported only
//! when every call before it has run.

use std::io::{self, BufReader, Write};
use std::sync::Arc;

use rmcp::RoleServer;
use rmcp::model::{ClientJsonRpcMessage, JsonRpcMessage, ServerJsonRpcMessage};
use rmcp::transport::Transport;
use serde::Serialize;
use tokio::sync::{Mutex, mpsc};

use super::calls::Caller;
use super::message::{self, Line};
use crate::limits;

/// As much as a pipe holds.
const READ_BYTES: usize = 64 << 10;

pub struct Stdio {
    lines: mpsc::UnboundedReceiver<Line>,
    calls: Arc<Mutex<Caller>>,
}

impl Stdio {
    pub fn open(calls: Arc<Mutex<Caller>>) -> io::Result<Self> {
        // Unbounded, since a client may send all of its calls before it reads one reply.
        let (sender, lines) = mpsc::unbounded_channel();
        std::thread::Builder::new().name("stdin".into()).spawn(move || {
            let mut input = BufReader::with_capacity(READ_BYTES, io::stdin().lock());
            while let Ok(Some(line)) = message::read(&mut input, limits::REQUEST_BYTES)
                && sender.send(line).is_ok()
            {}
        })?;
        Ok(Self { lines, calls })
    }
}

fn write(message: &impl Serialize) -> io::Result<()> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    let mut output = io::stdout().lock();
    output.write_all(&line).and_then(|()| output.flush())
}

fn answer(message: &ServerJsonRpcMessage) -> io::Result<()> {
    let id = match message {
        JsonRpcMessage::Response(response) => Some(&response.id),
        JsonRpcMessage::Error(error) => error.id.as_ref(),
        _ => None,
    };
    let Some(id) = id.and_then(message::original) else { return write(message) };
    let mut message = serde_json::to_value(message)?;
    message["id"] = id;
    write(&message)
}

impl Transport<RoleServer> for Stdio {
    type Error = io::Error;

    fn send(&mut self, message: ServerJsonRpcMessage) -> impl Future<Output = io::Result<()>> + Send + 'static {
        std::future::ready(answer(&message))
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        while let Some(line) = self.lines.recv().await {
            match line {
                Line::Message(message) => return Some(*message),
                Line::Fault(reply) => drop(write(&reply)),
                Line::Noise => {}
            }
        }
        // The SDK gives calls five seconds from here. Let the last ones join the queue, then go last.
        tokio::task::yield_now().await;
        drop(self.calls.lock().await);
        None
    }

    async fn close(&mut self) -> io::Result<()> {
        Ok(())
    }
}
