"use strict";
document.getElementById("app").textContent = document.getElementById("view").textContent;
