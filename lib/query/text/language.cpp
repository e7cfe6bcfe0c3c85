#include "lib/query/text/language.h"

#include <libstemmer.h>

#include <algorithm>
#include <array>
#include <memory>
#include <unordered_set>

#include "lib/base/fail.h"
#include "lib/base/text.h"

namespace docfold::query {
namespace {

struct LanguageRow {
  /// Also that of its Snowball algorithm.
  std::string_view name;
  std::string_view code;
  /// Stored indexes lack these words, so a change to them is a change of format.
  std::string_view stop_words;
};

constexpr LanguageRow languages[] = {
    {"none", "none", ""},
    {"danish", "da",
     "af alle at blev da de dem den denne der det dette du efter eller en er et for fra han har havde hun hvad hvis i "
     "ikke jeg man med men mig min og om op os på sig sin skal som til ud var vi vil"},
    {"dutch", "nl",
     "aan al als bij dan dat de der deze die dit door een en er had heb hebben heeft hem het hij hoe ik in is je kan "
     "maar me met mijn na naar niet nog nu of om ons ook op over te tot u uit van voor was wat worden wordt ze zich "
     "zij zijn zo zou"},
    {"english", "en",
     "a about above after again against all am an and any are aren't as at be because been before being below between "
     "both but by can't cannot could couldn't did didn't do does doesn't doing don't down during each few for from "
     "further had hadn't has hasn't have haven't having he he'd he'll he's her here here's hers herself him himself "
     "his how how's i i'd i'll i'm i've if in into is isn't it it's its itself let's me more most mustn't my myself no "
     "nor not of off on once only or other ought our ours ourselves out over own same shan't she she'd she'll she's "
     "should shouldn't so some such than that that's the their theirs them themselves then there there's these they "
     "they'd they'll they're they've this those through to too under until up very was wasn't we we'd we'll we're "
     "we've were weren't what what's when when's where where's which while who who's whom why why's with won't would "
     "wouldn't you you'd you'll you're you've your yours yourself yourselves"},
    {"finnish", "fi",
     "ei että he hän ja joka jos kanssa kuin kun me mikä minä mitä mutta ne niin nyt ole olen oli olla on ovat se sen "
     "sinä tai te tämä vaan vai"},
    {"french", "fr",
     "a au aux avec ce ces cet cette d dans de des du elle en est et eux il ils j je l la le les leur lui m ma mais me "
     "mes moi mon même n ne nos notre nous on ont ou par pas pour qu que qui sa se ses son sont suis sur t ta te tes "
     "toi ton tu un une vos votre vous y à était été"},
    {"german", "de",
     "aber alle als also am an auch auf aus bei bin bis da damit dann das dass daß dem den der des die dies diese doch "
     "du durch ein eine einem einen einer eines er es für haben hat ich ihr im in ist kein man mein mit nach nicht "
     "noch nur ob oder sein sich sie sind so um und uns vom von vor war was wenn werden wie wir wird zu zum zur über"},
    {"hungarian", "hu",
     "a aki ami az azt be csak de egy el ez ezt fel hogy ki meg mert mi mint már még nem sem vagy van volt én és"},
    {"italian", "it",
     "a ad ai al alla alle anche che chi ci come con da dal dalla degli dei del della delle di e ed era gli ha hanno "
     "ho i il in io l la le lei lo loro lui ma mi mio ne nel nella noi non o per più quello questa questo se si sono "
     "su sua sul suo ti tu un una uno voi è"},
    {"norwegian", "nb",
     "alle at av ble da de deg dem den denne der det dette du eller en er et etter for fra ha hadde han har hun hva i "
     "ikke jeg kan med meg men min når og om opp oss på seg sin skal som så til ut var ved vi vil å"},
    {"portuguese", "pt",
     "a ao aos as até com como da das de do dos e ela ele eles em entre era essa esse esta este está eu foi há isso já "
     "mais mas me mesmo meu muito na nas no nos não o os ou para pela pelo por quando que se sem seu seus sua são só "
     "também tem um uma você à"},
    {"romanian", "ro",
     "a acest al ale am ar au ca care ce cu cum dar de din ea ei el este eu fi iar la le lor lui mai nu o pe pentru "
     "sau se si sunt un una"},
    {"russian", "ru",
     "а без бы был была были было быть в во вот все вы да для до его ее если есть же за и из или их к как когда ли "
     "меня мне мы на не нет ни но ну о он она они от с со так то только ты у уже я"},
    {"spanish", "es",
     "a al como con cuando de del desde donde el ella ellos en entre era es ese eso esta este esto está están fue ha "
     "han hasta hay la las le les lo los me mi muy más ni no nos o para pero por porque que qué se sin sobre son su "
     "sus sí también te todo todos tu un una uno y ya yo él"},
    {"swedish", "sv",
     "alla att av de dem den denna det detta du där då efter eller en ett från för hade han har hon i inte jag kan man "
     "med men mig min när och om oss på sig sin som så till under upp ut vad var vi vid är över"},
    {"turkish", "tr", "ama ben bir biz bu da daha de diye en gibi hem her ile için ki mu ne sen siz ve veya ya çok"},
};

constexpr std::size_t language_count = std::size(languages);

}  // namespace

Language::Language(std::string_view name) {
  const std::string lower = ascii_lower_case(name);
  const auto* found =
      std::ranges::find_if(languages, [&](const LanguageRow& row) { return row.name == lower || row.code == lower; });
  if (found == std::end(languages))
    fail(ErrorCode::BadValue, "text search does not support the language \"{}\"", abbreviate(name));
  number_ = static_cast<std::size_t>(found - languages);
}

bool Language::has_apostrophes() const { return languages[number_].code == "en"; }

bool Language::is_stop_word(std::string_view lower_case) const {
  static const auto sets = [] {
    std::array<std::unordered_set<std::string_view>, language_count> made;
    for (std::size_t i = 0; i < language_count; ++i) {
      for (const std::string_view word : words_of(languages[i].stop_words)) made[i].insert(word);
    }
    return made;
  }();
  return sets[number_].contains(lower_case);
}

std::string_view Language::stem(std::string_view word) const {
  if (number_ == 0) return word;
  thread_local std::array<std::shared_ptr<sb_stemmer>, language_count> stemmers;
  std::shared_ptr<sb_stemmer>& stemmer = stemmers[number_];
  if (!stemmer) stemmer.reset(sb_stemmer_new(languages[number_].name.data(), "UTF_8"), sb_stemmer_delete);
  const sb_symbol* stem = stemmer ? sb_stemmer_stem(stemmer.get(), reinterpret_cast<const sb_symbol*>(word.data()),
                                                    static_cast<int>(word.size()))
                                  : nullptr;
  if (stem == nullptr) throw std::bad_alloc();
  return {reinterpret_cast<const char*>(stem), static_cast<std::size_t>(sb_stemmer_length(stemmer.get()))};
}

}  // namespace docfold::query
