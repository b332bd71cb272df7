//! The address on this machine that a browser is sent back to after a login.

use std::{io, net::Ipv4Addr, time::Duration};

use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader},
    net::{TcpListener, TcpStream},
    task::JoinSet,
    time::{sleep, timeout},
};

const MAX_REQUEST_BYTES: u64 = 64 << 10;
const REQUEST_TIMEOUT: Duration = Duration::from_secs(10);
const PAUSE_AFTER_ERROR: Duration = Duration::from_millis(100);

pub fn address(port: u16) -> String {
    format!("http://127.0.0.1:{port}/callback")
}

/// Listens on loopback for as long as a login is open.
pub struct Listener {
    pub port: u16,
    socket: TcpListener,
    /// Read side by side, since browsers open connections that they never use.
    requests: JoinSet<Option<Visitor>>,
}

impl Listener {
    /// Port 0 takes any that is free.
    pub async fn bind(port: u16) -> io::Result<Self> {
        let socket = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await?;
        Ok(Self {
            port: socket.local_addr()?.port(),
            socket,
            requests: JoinSet::new(),
        })
    }

    /// Nothing is lost if the future is dropped.
    pub async fn next_visitor(&mut self) -> Visitor {
        loop {
            tokio::select! {
                accepted = self.socket.accept() => match accepted {
                    Ok((stream, _)) => {
                        self.requests.spawn(Visitor::read(stream, self.port));
                    }
                    Err(_) => sleep(PAUSE_AFTER_ERROR).await,
                },
                Some(read) = self.requests.join_next() => {
                    if let Ok(Some(visitor)) = read {
                        return visitor;
                    }
                }
            }
        }
    }
}

/// A browser that waits for its page.
pub struct Visitor {
    /// What its address bar shows.
    pub address: String,
    stream: TcpStream,
}

impl Visitor {
    async fn read(mut stream: TcpStream, port: u16) -> Option<Self> {
        let mut lines = BufReader::new((&mut stream).take(MAX_REQUEST_BYTES)).lines();
        let reading = async {
            let first = lines.next_line().await.ok()??;
            // Closing with headers unread would reset the connection, and lose the page.
            while !lines.next_line().await.ok()??.is_empty() {}
            Some(first)
        };
        let request_line = timeout(REQUEST_TIMEOUT, reading).await.ok()??;
        let target = request_line.split(' ').nth(1)?;
        let address = format!("http://127.0.0.1:{port}{target}");
        Some(Self { address, stream })
    }

    pub async fn show(mut self, succeeded: bool, text: &str) {
        let status = if succeeded {
            "200 OK"
        } else {
            "400 Bad Request"
        };
        let length = text.len();
        let page = format!(
            "HTTP/1.1 {status}\r\nContent-Type: text/plain; charset=utf-8\r\n\
             Content-Length: {length}\r\nConnection: close\r\n\r\n{text}"
        );
        // The terminal says it too.
        let _ = self.stream.write_all(page.as_bytes()).await;
    }
}
