//! The words that hold a sentence together, and say nothing of its subject.

pub const ENGLISH: &str = "\
    a about after again all also am an and any anyone anything are aren as at be because been \
    before being but by can cannot could couldn d did didn do does doesn doing don each else for \
    from get gets got had has hasn have haven having he her here him his how i if in into is isn \
    it its just ll m many may me might mine more much must my myself no nor not now of off on or \
    our ours out over please re s shall she should shouldn so some something such t than that the \
    their them then there these they this those to too u up us ve very was wasn we were weren \
    what whats when where whether which while who whom whose why will with would wouldn you your \
    yours yourself";

const GERMAN: &str = "\
    aber als am an auch auf aus bei beim bin bis bist bitte da darf das dass dein deine dem den \
    denn der des dich die dies diese dieser dir du ein eine einem einen einer eines er es für \
    gibt habe haben hast hat hatte ich ihr ihre im in ist kann kannst können man mein meine \
    meinem meinen meiner mich mir mit muss müssen nach nicht noch oder sein seine sich sie sind \
    soll um und uns unser unsere unserem unseren unserer viel viele vom von vor wann war waren \
    warum was welche welchem welchen welcher welches wem wen wenn wer werden wie wir wird wo \
    wurde wurden zu zum zur über";

const FRENCH: &str = "\
    a ai as au aux avec c ce ces cette combien comment d dans de des dois doit du elle en es est \
    et faut il ils j je l la le les leur m ma mais me mes moi mon n ne nos notre nous on ont ou \
    où par pas peut peux pour pourquoi qu quand que quel quelle quelles quels qui quoi s sa se ses \
    son sont suis sur t ta te toi ton tu un une vos votre vous y à ça était été être";

const SPANISH: &str = "\
    a al como con cual cuando cuál cuáles cuándo cuánta cuántas cuánto cuántos cómo de debo del \
    donde dónde el en era eres es esta este está están estás fue fueron ha han hay la las le lo \
    los me mi mis no nos nuestra nuestro o para pero por puede puedes puedo que quién qué se ser \
    si son su sus te tengo tiene tu tú un una y yo";

const RUSSIAN: &str = "\
    а бы был была были было в вы где для до его ее если есть её же за и из или их к как какая \
    какие каким какое какой каком когда кто ли меня мне мой моя мы на нас наш наша не но о об он \
    она они от по почему при с сколько со тебя то ты у чем что это я";

/// One list cannot serve all: `car` and `bin` are such words in French and German.
pub const BY_LANGUAGE: [&str; 5] = [ENGLISH, GERMAN, FRENCH, SPANISH, RUSSIAN];

/// Of Chinese, Japanese and Thai, where they stand inside a run of letters. The longer come first.
pub const UNSPACED: &str = "\
    为什么 為什麼 怎么办 怎麼辦 怎么样 什么 什麼 怎么 怎麼 多少 如何 哪里 哪裡 哪个 哪些 我们 我們 \
    请问 請問 的 了 是 吗 嗎 呢 吧 啊 我 你 您 这 這 哪 谁 誰 \
    ください ですか ますか でしょう いくら すれば です ます いつ どこ どう だれ なに なん いい \
    って する した して 何 私 の は が を に で と も へ \
    เมื่อไหร่ เท่าไหร่ อย่างไร เมื่อไร เท่าไร ที่ไหน ยังไง อะไร \
    ครับ ค่ะ เป็น ของ คือ และ ที่ ได้ ใคร ไหม";
