"""DAWproject, the exchange format of Bitwig, Studio One and Cubase. It is only written."""
