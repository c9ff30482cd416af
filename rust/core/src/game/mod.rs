//! GAME (Syed and Taskar 2010): learning when label information is adversarially missing.
