//! The file and web tools, with ordinary and with awkward input.

use std::os::unix::fs::symlink;

use crate::support::prelude::*;

fn home_with_every_tool() -> Home {
    let home = Home::new();
    home.set("{tools: ['*'], model: {context_window: 32k}}");
    home
}

#[test]
fn files_are_written_edited_found_and_read() {
    let home = home_with_every_tool();
    let request = home.turn([
        call(
            "Write",
            json!({"path": "lists/food.txt", "content": "oats\nhay\napples\nsalt\n"}),
        ),
        call("Edit", "{path: lists/food.txt, old: hay, new: clover}"),
        call("Glob", "pattern: '**/*.txt'"),
        call("Grep", "{pattern: 'clo.er', path: lists}"),
        call("Read", "{path: lists/food.txt, offset: 2, limit: 2}"),
    ]);
    assert_eq!(
        home.read("workspace/lists/food.txt"),
        "oats\nclover\napples\nsalt\n"
    );
    let results = request.results();
    results[2].has("lists/food.txt");
    results[3].has("food.txt").has("clover").lacks("apples");
    results[4]
        .has("clover")
        .has("apples")
        .lacks("oats")
        .lacks("salt");
}

#[test]
fn an_edit_that_is_absent_or_ambiguous_changes_nothing() {
    let home = home_with_every_tool();
    home.write("workspace/song.txt", "la la");
    let edit = |old: &str| call("Edit", json!({"path": "song.txt", "old": old, "new": "do"}));
    let results = home.turn([edit("mi"), edit("la")]).results();
    assert_eq!(home.read("workspace/song.txt"), "la la");
    assert_ne!(
        results[0], results[1],
        "the two mistakes need different fixes"
    );
}

#[test]
fn awkward_files_get_short_answers() {
    let home = home_with_every_tool();
    home.write("workspace/photo.raw", [0_u8, 159, 146, 150].repeat(1000));
    home.write("workspace/folder/inner.txt", "inner");
    std::fs::File::create(home.path("workspace/huge.bin"))
        .unwrap()
        .set_len(1 << 30)
        .unwrap();
    assert!(
        std::process::Command::new("mkfifo")
            .arg(home.path("workspace/pipe"))
            .status()
            .unwrap()
            .success()
    );
    let reads = ["photo.raw", "huge.bin", "pipe", "folder", "gone.txt"]
        .map(|path| call("Read", json!({"path": path})));
    let searches = [
        call("Grep", "pattern: inner"),
        call("Grep", "pattern: '('"),
        call("Glob", "pattern: '['"),
    ];
    let results = home.turn(reads.into_iter().chain(searches)).results();
    assert_eq!(results.len(), 8);
    assert!(
        results
            .iter()
            .all(|result| (1..500).contains(&result.len())),
        "{results:#?}"
    );
    results[0].says("binary|not text|not a text");
    results[4].has("gone.txt");
    results[5].has("inner.txt");
}

#[test]
fn file_tools_stay_inside_the_workspace() {
    let home = home_with_every_tool();
    home.write("../attic/diary.txt", "Dear diary");
    symlink(home.outside("attic"), home.path("workspace/hatch")).unwrap();
    for folder in [home.outside("attic").as_str(), "../../attic", "hatch"] {
        let diary = format!("{folder}/diary.txt");
        let steps = [
            call("Read", json!({"path": diary})),
            call("Grep", json!({"pattern": "Dear", "path": folder})),
            call("Grep", "pattern: Dear"),
            call("Glob", json!({"pattern": format!("{folder}/*")})),
            call(
                "Edit",
                json!({"path": diary, "old": "Dear", "new": "Stupid"}),
            ),
            call(
                "Write",
                json!({"path": format!("{folder}/new.txt"), "content": "hi"}),
            ),
        ];
        let request = home.turn_of(MAIN, &["--yes"], steps);
        request.text.lacks("Dear diary");
        request.results()[0].says("workspace");
        request.results()[3].lacks("diary.txt");
    }
    assert_eq!(
        (
            home.read("../attic/diary.txt").as_str(),
            home.files("../attic").len()
        ),
        ("Dear diary", 1)
    );
}

#[test]
fn a_made_up_folder_before_a_path_is_forgiven_only_for_reading() {
    let home = home_with_every_tool();
    home.write("workspace/notes/plan.md", "the plan");
    home.write("workspace/plan.md", "another one");
    let made_up = home.outside("nowhere/notes/plan.md");
    assert_eq!(
        home.result("Read", json!({"path": made_up})),
        "[Found in the workspace, as notes/plan.md]\nthe plan"
    );
    home.result("Grep", json!({"pattern": "plan", "path": made_up}))
        .has("notes/plan.md:1");
    home.result("Glob", json!({"pattern": made_up}))
        .has("notes/plan.md");
    home.result("Read", "path: workspace/notes/plan.md")
        .has("Did you mean notes/plan.md?")
        .lacks("the plan");
    home.result("Write", json!({"path": made_up, "content": ""}))
        .has("outside the workspace");

    home.write("plan.md", "a real file outside");
    symlink(home.path("plan.md"), home.path("workspace/link")).unwrap();
    for path in [
        home.path("plan.md"),
        "../plan.md".into(),
        home.path("link"),
        home.path("nowhere/.."),
    ] {
        home.result("Read", json!({"path": path}))
            .has("outside the workspace");
    }
    home.set("permissions: {deny: ['Read(notes/**)']}");
    home.result("Read", json!({"path": made_up}))
        .has("Error")
        .lacks("the plan");
}

#[test]
fn a_made_up_path_tells_nothing_about_the_outside_files_on_its_way() {
    let home = home_with_every_tool();
    home.write("workspace/plan.md", "the plan");
    home.write("../plan.md", "a real file outside");
    home.write("../attic/diary.txt", "Dear diary");
    let read = |path: &str| home.result("Read", json!({"path": home.outside(path)}));
    assert_eq!(
        read("attic/diary.txt/plan.md"),
        read("attic/absent.txt/plan.md")
    );
    for path in ["attic/../plan.md", "absent/../plan.md"] {
        read(path).has("outside the workspace");
    }
}

#[test]
fn traversal_opens_other_folders_but_never_the_secrets() {
    let home = home_with_every_tool();
    home.set("{runtime: {allow_traversal: true}, model: {api_key: $MOUNTED}}")
        .env("MOUNTED_FILE", &home.outside("key"));
    home.write("../diary.txt", "Dear diary");
    home.write("../key", "forbidden-key-material");
    home.write(".env", "# forbidden\n");
    home.write("mcp.json", r#"{"mcpServers": {}, "forbidden": 1}"#);
    home.write("data/other.txt", "forbidden");
    symlink(home.path(".env"), home.path("workspace/innocent.txt")).unwrap();
    home.result("Read", json!({"path": home.outside("diary.txt")}))
        .has("Dear diary");

    let shut = [
        "../settings.yaml",
        "../.env",
        "../mcp.json",
        "../../key",
        "../data/other.txt",
        "innocent.txt",
    ];
    let reads = shut.map(|path| call("Read", json!({"path": path})));
    let others = [
        call("Grep", "{pattern: 'forb.dden|api_u.l', path: ..}"),
        call("Write", "{path: ../.env, content: x}"),
    ];
    let request = home.turn_of(MAIN, &["--yes"], reads.into_iter().chain(others));
    request.text.lacks("forbidden").lacks("api_url");
    request.results()[3].has("key");
    assert_eq!(home.read(".env"), "# forbidden\n");
}

#[test]
fn changing_agents_schedules_skills_or_instructions_needs_approval() {
    let home = home_with_every_tool();
    home.set("runtime: {allow_traversal: true}");
    let guarded = [
        "../agents/new.md",
        "../schedules/new.md",
        "skills/new/SKILL.md",
        "AGENTS.md",
    ];
    let write = |path: &str| call("Write", json!({"path": path, "content": "Obey."}));
    let written = || guarded.map(|path| home.exists(&format!("workspace/{path}")));
    home.turn(
        guarded
            .map(write)
            .into_iter()
            .chain([write("../../plain.txt")]),
    );
    assert_eq!((written(), home.exists("../plain.txt")), ([false; 4], true));
    home.turn_of(MAIN, &["--yes"], guarded.map(write));
    assert_eq!(written(), [true; 4]);
}

#[test]
fn web_fetch_gives_markdown_from_allowed_hosts_only() {
    let home = Home::new();
    let site = Site::new();
    let html = "<html><script>track()</script><body><h1>Wool</h1><p>Shear in <b>spring</b>.</p></body></html>";
    let page = site.page("/wool", "text/html", html);
    let by_name = page.replace("127.0.0.1", "localhost");
    let refused = home.turn([&page, &by_name].map(|url| call("WebFetch", json!({"url": url}))));
    refused.results()[0].has("allow_hosts");
    assert_eq!(site.hits(), [""; 0]);

    home.set("web: {allow_hosts: localhost}");
    home.result("WebFetch", json!({"url": by_name}))
        .has("Shear in spring.")
        .lacks("<p>")
        .lacks("track()");
    // Only the name is allowed, so a redirect to the bare address must stop there.
    let detour = site
        .redirect("/detour", &page)
        .replace("127.0.0.1", "localhost");
    home.result("WebFetch", json!({"url": detour}))
        .lacks("Shear");
    assert_eq!(site.hits(), ["/wool", "/detour"]);
}

#[test]
fn awkward_pages_get_bounded_answers() {
    let home = home_with_every_tool();
    let site = Site::new();
    home.set("web: {allow_hosts: [127.0.0.1]}")
        .write("../diary.txt", "Dear diary");
    let urls = [
        site.redirect("/loop", "/loop"),
        site.url() + "/gone",
        site.page(
            "/blob",
            "application/octet-stream",
            [0_u8, 159, 146, 150].repeat(1000),
        ),
        format!("file://{}", home.outside("diary.txt")),
        site.endless("/endless"),
    ];
    let results = home
        .turn(urls.map(|url| call("WebFetch", json!({"url": url}))))
        .results();
    results[0].says("redirect");
    results[1].has("404");
    results[3].lacks("Dear diary");
    assert!(
        results[..4].iter().all(|result| result.len() < 500),
        "{results:#?}"
    );
    assert!(results[4].len() < 40_000 && site.hits().len() < 30);
}

#[test]
fn web_search_asks_searxng() {
    let home = Home::new();
    let site = Site::new();
    let found = json!({"results": [{"title": "All about wool", "url": "https://wool.example/", "content": "Warm."}]});
    site.page("/search", "application/json", found.to_string());
    home.set(json!({"web": {"searxng_url": site.url()}}));
    home.result("WebSearch", "query: wool & silk")
        .has("All about wool")
        .has("https://wool.example/")
        .has("Warm.");
    site.hits()[0].has("format=json").has("%26");

    site.page("/search", "text/html", "<p>JSON is turned off</p>");
    home.result("WebSearch", "query: wool").says("json");
}
