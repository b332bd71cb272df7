//! An HTTP server on a loopback port, which can go down and come back.

use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Mutex;
use std::thread::JoinHandle;

use axum::Router;
use axum::extract::DefaultBodyLimit;
use axum::serve::ListenerExt;
use tokio::net::TcpSocket;
use tokio::sync::oneshot;

pub struct Server {
    pub address: SocketAddr,
    /// Bound but never listening: while the server is down, connections are refused and nobody else
    /// gets the port.
    _reservation: TcpSocket,
    router: Router,
    running: Mutex<Option<(oneshot::Sender<()>, JoinHandle<()>)>>,
}

impl Server {
    pub fn new(router: Router) -> Self {
        let reservation = bind((Ipv4Addr::LOCALHOST, 0).into());
        let server = Self {
            address: reservation.local_addr().unwrap(),
            _reservation: reservation,
            router: router.layer(DefaultBodyLimit::disable()),
            running: Mutex::default(),
        };
        server.start();
        server
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    pub fn start(&self) {
        // A runtime of its own, because dropping it is what closes every open connection.
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()
            .unwrap();
        let listener = {
            let _inside = runtime.enter();
            bind(self.address)
                .listen(1024)
                .unwrap()
                .tap_io(|stream| drop(stream.set_nodelay(true)))
        };
        let (stop, stopped) = oneshot::channel();
        runtime.spawn(axum::serve(listener, self.router.clone()).into_future());
        let thread = std::thread::spawn(move || drop(runtime.block_on(stopped)));
        *self.running.lock().unwrap() = Some((stop, thread));
    }

    pub fn stop(&self) {
        if let Some((stop, thread)) = self.running.lock().unwrap().take() {
            drop(stop);
            thread.join().unwrap();
        }
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.stop();
    }
}

fn bind(address: SocketAddr) -> TcpSocket {
    let socket = TcpSocket::new_v4().unwrap();
    socket.set_reuseaddr(true).unwrap();
    socket.set_reuseport(true).unwrap();
    socket.bind(address).unwrap();
    socket
}

/// Drops the connection that is being served, by ending its task without a panic message.
pub fn hang_up() -> ! {
    std::panic::resume_unwind(Box::new(()))
}
