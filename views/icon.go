package views

// Glyph is the outline of an icon, as SVG path data on a grid of 24.
type Glyph string

const ring = "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18z"

// The icons.
const (
	IconHome     Glyph = "M4 10.5 12 4l8 6.5V19a1 1 0 0 1-1 1h-4v-6H9v6H5a1 1 0 0 1-1-1z"
	IconAgent    Glyph = "M8 6h8a6 6 0 0 1 0 12H8A6 6 0 0 1 8 6zM16 9.5a2.5 2.5 0 1 0 0 5 2.5 2.5 0 0 0 0-5z"
	IconCatalog  Glyph = "M4 4h6v6H4zM14 4h6v6h-6zM4 14h6v6H4zM14 14h6v6h-6z"
	IconShield   Glyph = "M12 3 4.5 6v5.5c0 4.5 3 7.8 7.5 9.5 4.5-1.7 7.5-5 7.5-9.5V6zM9 12l2.2 2.2L15 10"
	IconInbox    Glyph = "M3 13 6 5h12l3 8v5a1 1 0 0 1-1 1H4a1 1 0 0 1-1-1zM3 13h5l1.5 2.5h5L16 13h5"
	IconEvents   Glyph = "M3 12h4l3-7 4 14 3-7h4"
	IconTerminal Glyph = "M5 4h14a2 2 0 0 1 2 2v12a2 2 0 0 1-2 2H5a2 2 0 0 1-2-2V6a2 2 0 0 1 2-2zM7.5 9l3 3-3 3M13 15h4"
	IconUsers    Glyph = "M9 4.5a3.5 3.5 0 1 0 0 7 3.5 3.5 0 0 0 0-7zM3 20c0-3 2.5-5 6-5s6 2 6 5M16 5a3.3 3.3 0 0 1 0 6M18 15.5c2 .7 3 2.3 3 4.5"
	IconBook     Glyph = "M12 6.5C10 5 7 4.5 3 5v13c4-.5 7 0 9 1.5 2-1.5 5-2 9-1.5V5c-4-.5-7 0-9 1.5zM12 6.5v13"
	IconChat     Glyph = "M5 5h14a1 1 0 0 1 1 1v10a1 1 0 0 1-1 1h-8l-4 3.5V17H5a1 1 0 0 1-1-1V6a1 1 0 0 1 1-1z"
	IconChart    Glyph = "M4 4v16h16M9 16v-4M13.5 16V8M18 16v-6"
	IconBraces   Glyph = "M9 4C7 4 6.5 5 6.5 7v2.5C6.5 11 5.5 12 4 12c1.5 0 2.5 1 2.5 2.5V17c0 2 .5 3 2.5 3M15 4c2 0 2.5 1 2.5 3v2.5c0 1.5 1 2.5 2.5 2.5-1.5 0-2.5 1-2.5 2.5V17c0 2-.5 3-2.5 3"
	IconExchange Glyph = "M4 8h15M15.5 4.5 19 8l-3.5 3.5M20 16H5M8.5 12.5 5 16l3.5 3.5"
	IconGauge    Glyph = "M5 19a9 9 0 1 1 14 0zM12 14l4-5"
	IconHistory  Glyph = "M4 12a8 8 0 1 0 2.5-5.8L4 8.5M4 4v4.5h4.5M12 8v4l3 2"
	IconHost     Glyph = "M4 4h16a1 1 0 0 1 1 1v10a1 1 0 0 1-1 1H4a1 1 0 0 1-1-1V5a1 1 0 0 1 1-1zM12 16v4M8 20h8"
	IconMenu     Glyph = "M4 7h16M4 12h16M4 17h16"
	IconServer   Glyph = "M4 4h16v6H4zM4 14h16v6H4zM7.5 7h.01M7.5 17h.01"
	IconFile     Glyph = "M6 3h8l5 5v12a1 1 0 0 1-1 1H6a1 1 0 0 1-1-1V4a1 1 0 0 1 1-1zM14 3v5h5M9 13h6M9 17h4"
	IconFolder   Glyph = "M3 6a1 1 0 0 1 1-1h5l2 2.5h9a1 1 0 0 1 1 1V18a1 1 0 0 1-1 1H4a1 1 0 0 1-1-1z"
	IconKey      Glyph = "M8 11a4.5 4.5 0 1 0 0 9 4.5 4.5 0 0 0 0-9zM11.3 12.3 20 3.5M16 7.5l3 3"
	IconLock     Glyph = "M6 11h12a1 1 0 0 1 1 1v7a1 1 0 0 1-1 1H6a1 1 0 0 1-1-1v-7a1 1 0 0 1 1-1zM8 11V8a4 4 0 0 1 8 0v3"
	IconBell     Glyph = "M4.5 17c1.2-1.5 1.5-3.5 1.5-7a6 6 0 0 1 12 0c0 3.5.3 5.5 1.5 7zM10 20.5h4"
	IconSearch   Glyph = "M11 4a7 7 0 1 0 0 14 7 7 0 0 0 0-14zM16 16l4.5 4.5"
	IconCopy     Glyph = "M10 9h9a1 1 0 0 1 1 1v9a1 1 0 0 1-1 1h-9a1 1 0 0 1-1-1v-9a1 1 0 0 1 1-1zM5 15a1 1 0 0 1-1-1V5a1 1 0 0 1 1-1h9a1 1 0 0 1 1 1"
	IconRefresh  Glyph = "M20 12a8 8 0 1 1-2.5-5.8L20 8.5M20 4v4.5h-4.5"
	IconSignOut  Glyph = "M10 4H5a1 1 0 0 0-1 1v14a1 1 0 0 0 1 1h5M10 12h10M16 8l4 4-4 4"
	IconPlus     Glyph = "M12 5v14M5 12h14"
	IconCheck    Glyph = "M5 12.5 10 17.5 19 7"
	IconCross    Glyph = "M6 6l12 12M18 6 6 18"
	IconLeft     Glyph = "M14.5 6l-6 6 6 6"
	IconRight    Glyph = "M9.5 6l6 6-6 6"
	IconWarning  Glyph = "M12 4 2.5 20h19zM12 10.5v4M12 17.3h.01"
	IconInfo     Glyph = ring + "M12 11v5M12 8h.01"
	IconQuestion Glyph = ring + "M9.5 9.5a2.5 2.5 0 1 1 3.7 2.2c-.8.5-1.2 1-1.2 1.8M12 16.5h.01"
	IconClock    Glyph = ring + "M12 7.5V12l3 2"
	IconStop     Glyph = ring + "M5.7 5.7l12.6 12.6"
)
