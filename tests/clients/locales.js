// Runs in docfold and in Node.js, which have to print the same.
const date = new Date(Date.UTC(2024, 1, 29, 15, 4, 5));
for (const locale of ["en-US", "de", "sv", "tr", "ja"]) {
  for (const text of [
    ["z", "ä", "a10", "A2", "I", "ı"].sort((a, b) => a.localeCompare(b, locale, {numeric: true})).join(),
    "a".localeCompare("Á", locale, {sensitivity: "base"}),
    "Iiß".toLocaleUpperCase(locale) + "Iİ".toLocaleLowerCase(locale),
    (1234567.891).toLocaleString(locale),
    (0.256).toLocaleString(locale, {style: "percent", maximumFractionDigits: 1}),
    (-12.5).toLocaleString(locale, {style: "currency", currency: "EUR"}),
    date.toLocaleDateString(locale, {timeZone: "UTC"}),
    date.toLocaleDateString(locale, {dateStyle: "long", timeZone: "Asia/Tokyo"}),
    date.toLocaleTimeString(locale, {hour: "2-digit", minute: "2-digit", hour12: false, timeZone: "Europe/Paris"}),
  ]) console.log(String(text));
}
