//! Black-box tests of the assembled program. `support` holds the harness; each other module covers
//! one area.

#![cfg(unix)]

mod support;

mod admission;
mod alerts;
mod api;
mod attachments;
mod claims;
mod cli;
mod connection;
mod console;
mod console_access;
mod delegation;
mod denied;
mod docs;
mod documents;
mod documents_meaning;
mod documents_prefetch;
mod eval;
mod faults;
mod follow_ups;
mod frugal;
mod guard;
mod guided;
mod hosts;
mod http_chat;
mod http_hooks;
mod http_server;
mod layers;
mod looks;
mod mcp;
mod mcp_json;
mod mcp_login;
mod mcp_protocol;
mod memory;
mod messages;
mod models;
mod payloads;
mod prefetch;
mod privacy;
mod promises;
mod reading;
mod real;
mod recall_scripts;
mod recovery;
mod revocation;
mod rules;
mod sandbox;
mod schedules;
mod second_thoughts;
mod service;
mod settings;
mod slash;
mod slips;
mod steering;
mod storage;
mod subagents;
mod times;
mod tools;
mod transcripts;
mod trust;
mod voice;
mod web_pages;
mod web_search;
