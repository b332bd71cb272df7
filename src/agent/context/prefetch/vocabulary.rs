//! The words by which questions are told from orders and small talk. All are in lower case. English
//! is covered best; in other languages a question mark does most of the work.

/// May come before what a sentence is really about.
pub const OPENERS: &str = "\
    actually ah alright also and anyway but hello hey hi hm hmm just kindly llamero now oh ok okay \
    please so sorry then well yo bitte hallo hola salut";

/// A pattern for what turns an order or a question into a polite one.
pub const POLITE: &str = concat!(
    "(?:can|could|would|will) (?:you|u)|(?:can|could) (?:i|we) (?:get|see)|",
    "i(?: would|'d)? (?:want|need|like)(?: you)? to|i(?: was|'m| am)? wonder(?:ing)?|let's|",
    "help me|kannst du|weißt du|peux-tu|puedes"
);

/// A pattern for a preamble after which any verb but one of asking is an order.
pub const REQUEST: &str = r"\b(?:you|u|you to)(?: please| just)?\W*$";

/// Opens a question, or a request to be told something.
pub const ASKING: &str = "\
    am any anyone are can could did do does has have how is may must shall should was were what \
    whats when where which who whose why will would \
    check describe explain find give know list look lookup read search show summarise summarize \
    tell wann warum welche welcher welches wer wie wo combien comment où quand quel quelle \
    cuál cuándo cuánto cómo dónde qué где как какой когда сколько";

/// A pattern for what makes a question, wherever in the sentence it stands.
pub const QUESTION_MARKERS: &str =
    "[?？]|吗|嗎|什么|什麼|怎么|怎麼|多少|哪|ですか|ますか|อะไร|ไหม|ไหน|เท่าไ|อย่างไร|เมื่อไ";

/// A pattern for a question that opens like an order or a story.
pub const FORGOTTEN: &str =
    r"^(?:(?:remind me|remember) (?:what|when|where|which|who|how)|i forg[eo]t)\b";

/// Opens a request to do something.
pub const ORDERS: &str = "\
    add book buy call cancel change clear close compose copy create cross delete dim disable don \
    draft draw edit email enable erase execute forget generate install lock make mark message move \
    mute note notify open order pause pay ping play post print put reboot remember remind remove \
    rename repeat reply reserve reset restart rewrite run save schedule send set shut sing start \
    stop switch take text tick translate turn unlock update upload wake write \
    erinnere füge lösche mach merk merke schalte schick schreib setz setze stell stelle \
    ajoute allume envoie mets rappelle écris éteins añade apaga enciende escribe pon recuérdame \
    включи выключи добавь запомни напиши напомни";

/// Opens a sentence about the speaker.
pub const SPEAKER: &str = "i we ich wir j je nous yo я мы";

/// A pattern for the one who is spoken to.
pub const YOU: &str = concat!(
    r"\b(?:you|your|yours|yourself|u|ya|du|dir|dich|deine?|toi|tú|ты|тебя|тебе)\b|",
    "你|您|あなた"
);

/// A pattern for a "you" that means anyone, or that is only being polite.
pub const GENERIC_YOU: &str = concat!(
    r"\bhow (?:long |often |much |many \w+ )?(?:do|should|can) you\b|",
    r"\b(?:can|could|do) you (?:happen|know|remember|check|find|look|tell)\b|\bthank you\b"
);

/// The stuff of small talk. A passage that has these is no more likely to be wanted.
pub const EVERYDAY: &str = "\
    afternoon amazing answer answers appreciate ask awesome bad best better bored bye care chat \
    cheers come cool day enjoy evening ever everything fact facts favorite favourite feel feeling \
    fine forget forgot friend fun funny give glad go goes going good goodbye goodnight great haha \
    happy hear hello help helped helpful hey hi hope idea interesting joke jokes kind later learn \
    life like little lol long lot love lovely made make mean meaning means morning name need new \
    nice night oh ok okay old one people perfect pretty purpose question questions really remember \
    remind right sad say says see soon sorry sounds still stuff sure take talk talking thank \
    thanks thing things think time tired today tomorrow tonight use want way weekend welcome well \
    wonderful work wow yeah yes yesterday \
    abend alles danke geht gut gute guten hallo heute morgen nacht schön tag \
    bien bonjour bonne bonsoir merci nuit salut va buenas buenos días gracias hola noches tal \
    вечер дела день доброе добрый привет спасибо утро \
    早上 上好 晚安 谢谢 謝謝 今天 好 สวั วัส สดี ขอ อบ บคุ คุณ";
